"""Call a server in every way that Triton's own client can, and report what came back."""

import base64
import json
import sys
from typing import Any

import numpy as np
import tritonclient.http as triton  # type: ignore[import-not-found]

MODEL = "ge2"


def main() -> None:
    question = json.load(sys.stdin)
    client = triton.InferenceServerClient(question["address"])
    client.load_model(MODEL)
    metadata = client.get_model_metadata(MODEL)
    image, scores = metadata["inputs"][0], metadata["outputs"][0]
    tensor = np.array(question["tensor"], np.float32).reshape(image["shape"])
    file = np.array([base64.b64decode(question["file"])], object)

    def infer(data: np.ndarray, binary: bool = True, top: int = 0, **options: Any) -> list[Any]:
        sent = triton.InferInput(image["name"], list(data.shape), "BYTES" if data is file else image["datatype"])
        sent.set_data_from_numpy(data, binary_data=binary)
        options.setdefault("outputs", [triton.InferRequestedOutput(scores["name"], binary, top)])
        return list(client.infer(MODEL, [sent], **options).as_numpy(scores["name"])[0].tolist())

    refusal = ""
    try:
        infer(tensor * 255)
    except triton.InferenceServerException as error:
        refusal = error.message()
    version = metadata["versions"][0]
    answer = {
        "health": [
            client.is_server_live(),
            client.is_server_ready() and "binary_tensor_data" in client.get_server_metadata()["extensions"],
            client.is_model_ready(MODEL, version),
            client.is_model_ready("absent"),
        ],
        "shapes": [image["shape"], scores["shape"], client.get_model_config(MODEL)["input"][0]["dims"]],
        "models": [model["name"] for model in client.get_model_repository_index()],
        "scores": {
            "json": infer(tensor, binary=False),
            "binary": infer(tensor, model_version=version, request_id="7"),
            "default outputs": infer(tensor, outputs=None),
            "gzip": infer(tensor, request_compression_algorithm="gzip", response_compression_algorithm="gzip"),
            "deflate": infer(tensor, request_compression_algorithm="deflate"),
            "file": infer(file),
        },
        "top": [label.decode() for label in infer(tensor, top=2)],
        "refusal": refusal,
    }
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
