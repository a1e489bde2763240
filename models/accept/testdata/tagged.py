"""Write a small DICOM image for each set of attributes on standard input, and print the files in base64."""

import base64
import io
import json
import sys
from typing import Any

from pydicom import config
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import ComputedRadiographyImageStorage, ExplicitVRLittleEndian, ImplicitVRLittleEndian


def filled(dataset: Dataset, attributes: dict[str, Any]) -> Dataset:
    for keyword, value in attributes.items():
        setattr(dataset, keyword, [filled(Dataset(), value)] if isinstance(value, dict) else value)
    return dataset


def encoded(attributes: dict[str, Any], implicit: bool) -> str:
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian if implicit else ExplicitVRLittleEndian
    dataset.SpecificCharacterSet = "ISO_IR 100"
    dataset.SOPClassUID, dataset.SOPInstanceUID = ComputedRadiographyImageStorage, "2.25.1"
    dataset.Rows = dataset.Columns = 2
    dataset.BitsAllocated = dataset.BitsStored = 8
    dataset.HighBit, dataset.PixelRepresentation, dataset.SamplesPerPixel = 7, 0, 1
    dataset.PhotometricInterpretation, dataset.PixelData = "MONOCHROME2", bytes(range(4))
    file = io.BytesIO()
    filled(dataset, attributes).save_as(file, enforce_file_format=True)
    return base64.b64encode(file.getvalue()).decode()


# Devices break the rules for values, and so do the cases.
config.settings.reading_validation_mode = config.settings.writing_validation_mode = config.IGNORE
json.dump([encoded(case, index % 2 == 1) for index, case in enumerate(json.load(sys.stdin))], sys.stdout)
