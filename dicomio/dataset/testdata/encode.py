"""Encodes each name as the Patient's Name of a file, with pydicom, in the character set given for it."""

import base64
import io
import json
import sys

import pydicom

files = []
for case in json.load(sys.stdin):
    dataset = pydicom.Dataset()
    dataset.SpecificCharacterSet = case["Set"].split("\\")
    dataset.PatientName = case["Name"]
    dataset.OtherPatientNames = [case["Name"], "Plain", case["Name"]]
    item = pydicom.Dataset()
    item.PatientName = case["Name"]
    dataset.ContentSequence = [item]
    file = io.BytesIO()
    dataset.save_as(file, implicit_vr=True, little_endian=True)
    files.append(base64.b64encode(file.getvalue()).decode())
json.dump(files, sys.stdout)
