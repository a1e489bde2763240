"""pynetdicom as a sender (send PORT FILE...) or as a receiver (receive PORT FOLDER)."""

import sys
from pathlib import Path

from pydicom import dcmread
from pynetdicom import AE, AllStoragePresentationContexts, evt


def send(port: int, paths: list[str]) -> None:
    """Prints the status of an echo, then that of each file."""
    instances = [dcmread(path) for path in paths]
    sender = AE("PYTHON")
    sender.add_requested_context("1.2.840.10008.1.1")
    for instance in instances:
        sender.add_requested_context(instance.SOPClassUID, instance.file_meta.TransferSyntaxUID)
    association = sender.associate("127.0.0.1", port, ae_title="SCORER")
    print(association.send_c_echo().Status)
    for instance in instances:
        print(association.send_c_store(instance).Status)
    association.release()


def receive(port: int, folder: Path) -> None:
    """Keeps each instance, and answers with a warning."""

    def store(event: evt.Event) -> int:
        (folder / str(event.message_id)).write_bytes(event.encoded_dataset())
        return 0xB000

    receiver = AE("PYTHON")
    receiver.supported_contexts = AllStoragePresentationContexts
    receiver.maximum_pdu_size = 1001
    receiver.start_server(("127.0.0.1", port), evt_handlers=[(evt.EVT_C_STORE, store)])


if sys.argv[1] == "send":
    send(int(sys.argv[2]), sys.argv[3:])
else:
    receive(int(sys.argv[2]), Path(sys.argv[3]))
