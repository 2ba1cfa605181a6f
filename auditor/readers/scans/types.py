"""NIfTI and DICOM."""

import re

from auditor.readers.file_types import CheckedType


class Nifti(CheckedType):
    checked_ending = r"\.nii"
    signature = re.compile(rb"(\x5c\x01\0\0|\0\0\x01\x5c).{340}n[+i]1\0|(\x1c\x02\0\0|\0\0\x02\x1c)n[+i]2\0", re.S)
    weak_signature = re.compile(rb"\x5c\x01\0\0|\0\0\x01\x5c|\x1c\x02\0\0|\0\0\x02\x1c")
    checker = "auditor.readers.scans.nifti"


class Dicom(CheckedType):
    checked_ending = r"\.(?:dcm|dicom|ima)"
    # Old scanners leave out the preamble, and start with the first tags.
    signature = re.compile(rb".{128}DICM|[\x02\x08]\0[\0\x01\x05\x08\x16]\0.{4,300}1\.2\.840\.10008\.", re.S)
    weak_signature = re.compile(rb"[\x02\x08]\0.\0|\0[\x02\x08]\0", re.S)
    decodes = True
    often_unnamed = True
    checker = "auditor.readers.scans.dicom"
