openapi: 3.0.3
info:
  title: currimae
  version: "1"
  description: Scores medical images. Research software, not a medical device.
  license: {name: Apache-2.0}
security: [{}, {token: []}, {basic: []}]
tags:
  - {name: Scoring}
  - {name: PACS}
  - {name: Open Inference Protocol, description: "Version 2, as Triton and KServe clients speak it."}
  - {name: Operation}

paths:
  /v1/models:
    get:
      tags: [Scoring]
      operationId: listModels
      summary: List the models
      responses:
        "200":
          description: The models, and which one `default` stands for.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [models]
                properties:
                  default: {type: string}
                  models: {type: array, items: {$ref: "#/components/schemas/Model"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/models/{model}:
    parameters: [$ref: "#/components/parameters/model"]
    get:
      tags: [Scoring]
      operationId: describeModel
      summary: Describe a model
      responses:
        "200": {description: The model., content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/models/{model}/predict:
    parameters: [$ref: "#/components/parameters/model"]
    post:
      tags: [Scoring]
      operationId: predict
      summary: Score one file, or up to 256 as multipart
      parameters:
        - {name: attention, in: query, description: Add each frame's attention map., schema: {type: boolean}}
        - name: picture
          in: query
          description: Add each frame's display image, with no side longer than this.
          schema: {type: integer, minimum: 1, maximum: 2048}
      requestBody:
        required: true
        description: DICOM, PNG, JPEG, TIFF or BMP. The content decides, whatever the type says. A model whose
          `preprocess` has `landmarks` takes each DICOM with its BoneFinder .pts file as multipart, in any order.
          Several pairs are matched by name (a.dcm with a.dcm.pts or a.pts).
        content:
          application/octet-stream: {schema: {type: string, format: binary}}
          multipart/form-data:
            schema: {type: object, properties: {file: {type: array, items: {type: string, format: binary}}}}
      responses:
        "200":
          description: Every frame of every file was scored.
          headers:
            Server-Timing:
              description: Milliseconds of `queue`, `decode` and `inference`, summed over the frames.
              required: true
              schema: {type: string}
          content: {application/json: {schema: {$ref: "#/components/schemas/Prediction"}}}
        default:
          description: The first fault. Where other files or frames were scored, their results come with it.
          content:
            application/json:
              schema: {anyOf: [$ref: "#/components/schemas/Error", $ref: "#/components/schemas/Prediction"]}

  /dicom-web/studies:
    post:
      tags: [PACS]
      operationId: storeInstances
      summary: Hand instances to the gateway (STOW-RS)
      requestBody: {$ref: "#/components/requestBodies/Instances"}
      responses: &stored
        "200": {$ref: "#/components/responses/Stored"}
        "202": {$ref: "#/components/responses/Stored"}
        "409": {$ref: "#/components/responses/Stored"}
        "503": {$ref: "#/components/responses/Stored"}
        default: {$ref: "#/components/responses/Error"}
  /dicom-web/studies/{study}:
    post:
      tags: [PACS]
      operationId: storeInstancesOfStudy
      summary: The same, refusing instances of any other study
      parameters: [{name: study, in: path, required: true, description: Study Instance UID., schema: {type: string}}]
      requestBody: {$ref: "#/components/requestBodies/Instances"}
      responses: *stored

  /v2:
    get:
      tags: &v2 [Open Inference Protocol]
      operationId: serverMetadata
      summary: Name, version and extensions of the server
      responses: &v2Object
        "200": {description: As the protocol defines it., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/V2Error"}
  /v2/health/live:
    get: {tags: *v2, operationId: serverLive, summary: Liveness, security: [], responses: *v2Object}
  /v2/health/ready:
    get: {tags: *v2, operationId: serverReady, summary: "Readiness; 400 means not yet", security: [], responses: *v2Object}
  /v2/repository/index:
    post:
      tags: *v2
      operationId: repositoryIndex
      summary: List the models
      responses:
        "200": {description: "Each model's name, version and state.", content: {application/json: {schema: {type: array, items: {type: object}}}}}
        default: {$ref: "#/components/responses/V2Error"}
  /v2/repository/models/{model}/load:
    parameters: &named [$ref: "#/components/parameters/model"]
    post:
      tags: *v2
      operationId: loadModels
      summary: Read the bundles again, and describe the model
      description: Needs the admin token, unless the server has no credentials at all. After an error the old models go on serving.
      responses: *v2Object
  /v2/models/{model}:
    parameters: *named
    get: {tags: *v2, operationId: modelMetadata, summary: Inputs and outputs, responses: *v2Object}
  /v2/models/{model}/config:
    parameters: *named
    get: {tags: *v2, operationId: modelConfig, summary: Triton's model configuration, responses: *v2Object}
  /v2/models/{model}/ready:
    parameters: *named
    get: {tags: *v2, operationId: modelReady, summary: Readiness of a model, responses: *v2Object}
  /v2/models/{model}/infer:
    parameters: *named
    post:
      tags: *v2
      operationId: infer
      summary: Score tensors or whole files
      requestBody: {$ref: "#/components/requestBodies/Inference"}
      responses: &inferred
        "200":
          description: The output `scores`, with a row for each image.
          content:
            application/json: {schema: {type: object, required: [model_name, model_version, outputs]}}
            application/octet-stream: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/V2Error"}
  /v2/models/{model}/versions/{version}:
    parameters: &versioned [$ref: "#/components/parameters/model", $ref: "#/components/parameters/version"]
    get: {tags: *v2, operationId: versionMetadata, summary: Inputs and outputs of a version, responses: *v2Object}
  /v2/models/{model}/versions/{version}/config:
    parameters: *versioned
    get: {tags: *v2, operationId: versionConfig, summary: Configuration of a version, responses: *v2Object}
  /v2/models/{model}/versions/{version}/ready:
    parameters: *versioned
    get: {tags: *v2, operationId: versionReady, summary: Readiness of a version, responses: *v2Object}
  /v2/models/{model}/versions/{version}/infer:
    parameters: *versioned
    post:
      tags: *v2
      operationId: inferWithVersion
      summary: Score only if the model has this version
      requestBody: {$ref: "#/components/requestBodies/Inference"}
      responses: *inferred

  /healthz:
    get:
      tags: &operation [Operation]
      operationId: health
      summary: Whether the process runs
      security: []
      responses: &probed
        "200": {description: It does., content: {application/json: {schema: {type: object, properties: {status: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
    head: {tags: *operation, operationId: healthHead, summary: The same without a body, security: [], responses: *probed}
  /readyz:
    get: {tags: *operation, operationId: ready, summary: Whether the server takes images; 503 until the models are warm, security: [], responses: *probed}
    head: {tags: *operation, operationId: readyHead, summary: The same without a body, security: [], responses: *probed}
  /metrics:
    get:
      tags: *operation
      operationId: metrics
      summary: Prometheus metrics
      responses:
        "200": {description: The metrics., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      tags: *operation
      operationId: openAPI
      summary: This document
      responses:
        "200": {description: The document., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}
  /:
    get:
      tags: *operation
      operationId: page
      summary: The web page
      responses:
        "200": {description: The page., content: {text/html: {}}}
        default: {$ref: "#/components/responses/Error"}
  /page/{file}:
    get:
      tags: *operation
      operationId: pageFile
      summary: A script, style sheet or icon of the page
      parameters: [{name: file, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The file., content: {"*/*": {}}}
        "404": {description: There is no such file.}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic}
  parameters:
    model: {name: model, in: path, required: true, description: "A model's name, or `default`.", schema: {type: string}, example: default}
    version: {name: version, in: path, required: true, description: The bundle's version., schema: {type: string}}
  requestBodies:
    Instances:
      required: true
      description: One DICOM file in each part (PS3.18 section 10.5).
      content: {multipart/related: {schema: {type: string, format: binary}}}
    Inference:
      required: true
      description: One input, `FP32 [batch,1,size,size]` from 0 to 1, or `BYTES [batch]` of whole files.
      content:
        application/json: {schema: {type: object, required: [inputs]}}
        application/octet-stream: {schema: {type: string, format: binary}}
  responses:
    Error: {description: A fault., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    V2Error:
      description: "A fault, as `code: message`."
      content:
        application/json: {schema: {type: object, additionalProperties: false, required: [error], properties: {error: {type: string}}}}
    Stored:
      description: Which instances were stored and which failed. 200 is all, 202 some, 409 none, and 503 none for lack of room.
      content: {application/dicom+json: {}, application/dicom+xml: {}, application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Error:
      type: object
      additionalProperties: false
      required: [error]
      properties: {error: {$ref: "#/components/schemas/Problem"}}
    Problem:
      type: object
      additionalProperties: false
      required: [code, message]
      properties:
        code: {type: string, example: not_scored}
        message: {type: string}
    Scores:
      type: object
      description: A number for each class, in the bundle's order.
      additionalProperties: {type: number, minimum: 0, maximum: 1}
    Task: {type: string, enum: [multilabel, multiclass]}
    Precision: {type: string, enum: [fp32, fp16, int8]}
    Version: {type: string, pattern: "^[0-9a-f]{8}$", description: The start of the SHA-256 of the bundle's manifest.}
    Names: {type: array, items: {type: string}}
    Prediction:
      type: object
      additionalProperties: false
      required: [model, version, task, precision, results]
      properties:
        error: {$ref: "#/components/schemas/Problem"}
        model: {type: string}
        version: {$ref: "#/components/schemas/Version"}
        task: {$ref: "#/components/schemas/Task"}
        precision: {$ref: "#/components/schemas/Precision"}
        results: {type: array, items: {$ref: "#/components/schemas/Result"}}
    Result:
      type: object
      description: A frame, a hip, or a failed file. It has either `scores` or `error`.
      additionalProperties: false
      oneOf: [required: [frame, box, scores, positive], required: [error]]
      properties:
        file: {type: integer, description: "The part's position, from 0. Multipart only."}
        name: {type: string, description: The part's file name.}
        frame: {type: integer, description: From 0.}
        hip: {type: string, enum: [right, left], description: The patient's side. Only from a model that needs landmarks.}
        box: {type: array, items: {type: integer}, minItems: 4, maxItems: 4, description: "What the model saw: left, top, right, bottom."}
        scores: {$ref: "#/components/schemas/Scores"}
        positive: {$ref: "#/components/schemas/Names"}
        members: {type: object, additionalProperties: {$ref: "#/components/schemas/Scores"}}
        attention:
          type: array
          items: {type: array, items: {type: number}}
          description: Rows of a grid over `box`. It does not locate a finding.
        size: {type: array, items: {type: integer}, minItems: 2, maxItems: 2, description: "Width and height of the full image, with `picture`."}
        picture: {type: string, description: A PNG file as a data URL.}
        error: {$ref: "#/components/schemas/Problem"}
    Model:
      type: object
      additionalProperties: false
      required: [name, version, task, precision, device, classes, preprocess, pixel_check]
      properties:
        name: {type: string}
        version: {$ref: "#/components/schemas/Version"}
        task: {$ref: "#/components/schemas/Task"}
        precision: {$ref: "#/components/schemas/Precision"}
        device: {type: string, enum: [cpu, cuda]}
        classes: {$ref: "#/components/schemas/Names"}
        thresholds: {$ref: "#/components/schemas/Scores"}
        members: {$ref: "#/components/schemas/Names"}
        preprocess: {type: object, description: "How an image becomes the model's input. With `landmarks`, it needs a .pts file."}
        accept: {type: object, description: "The modalities, body parts, views and ages that are scored."}
        pixel_check: {type: boolean, description: Whether images unlike the training images are declined.}
        validation: {type: object, description: AUC and AUPRC on the validation images.}
        agreement: {type: object, description: How closely a reduced precision follows fp32.}
