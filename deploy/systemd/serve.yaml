# /etc/currimae/serve.yaml. Leave out the last four settings for a server with no gateway.
bundle: /srv/currimae/bundle
listen: 127.0.0.1:8080
token-file: /etc/currimae/tokens

spool: /var/lib/currimae/spool
dicom-listen: :11112
dicom-allow: [192.0.2.10]
results-to: dicom://PACS@pacs.example.org:104
