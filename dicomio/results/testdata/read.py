"""Reads results with pydicom, and tells what each says."""

import base64
import io
import json
import sys
from collections.abc import Iterator
from typing import Any

import pydicom


def descendants(item: pydicom.Dataset) -> Iterator[pydicom.Dataset]:
    for child in item.get("ContentSequence", []):
        yield child
        yield from descendants(child)


def named(item: pydicom.Dataset, code: str) -> list[pydicom.Dataset]:
    return [d for d in descendants(item) if any(n.CodeValue == code for n in d.get("ConceptNameCodeSequence", []))]


def group(item: pydicom.Dataset) -> dict[str, Any]:
    (number,) = [d for d in descendants(item) if d.ValueType == "NUM"]
    codes = [finding.ConceptCodeSequence[0] for finding in named(item, "121071")]
    return {
        "Score": float(number.MeasuredValueSequence[0].NumericValue),
        "Finding": "".join(f"{c.CodingSchemeDesignator}:{c.get('CodeValue') or c.LongCodeValue}" for c in codes),
        "Frame": int(named(item, "121112")[0].ReferencedSOPSequence[0].get("ReferencedFrameNumber", 0)),
    }


def describe(content: str) -> dict[str, Any]:
    result = pydicom.dcmread(io.BytesIO(base64.b64decode(content)))
    return {
        "Patient": str(result.PatientName),
        "Study": result.StudyInstanceUID,
        "Instance": result.SOPInstanceUID,
        "Groups": [group(item) for item in named(result, "125007")],
        "Text": "\n".join(d.TextValue for d in descendants(result) if d.ValueType == "TEXT"),
        "Shape": result.pixel_array.shape if "PixelData" in result else None,
    }


json.dump({name: describe(content) for name, content in json.load(sys.stdin).items()}, sys.stdout)
