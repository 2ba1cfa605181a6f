"""NIfTI and DICOM, written by nibabel and pydicom."""

import gzip
import io
import itertools
import json

import nibabel
import numpy as np
from pydicom import Dataset, FileMetaDataset, encaps, uid

from tests.support.media import saved, scene

PATIENT = "Secret^Patient"
_RANDOM = np.random.default_rng(0)
_NUMBERS = itertools.count(100_000)
SERIES = "1.2.826.0.1.3680043.8.498.77"


def voxels(shape=(8, 8, 6)):
    return _RANDOM.integers(0, 3000, shape, np.int16)


def organs(shape=(8, 8, 6), value=1):
    mask = np.zeros(shape, np.uint8)
    mask[2:6, 2:6] = value * _RANDOM.integers(0, 2, (4, 4, shape[2]))
    return mask


def nifti(values=None, spacing=1, origin=0, kind=nibabel.Nifti1Image):
    placement = nibabel.affines.from_matvec(np.eye(3) * spacing, [origin, 0, 0])
    return kind(voxels() if values is None else values, placement).to_bytes()


def packed(*arguments, **options):
    return gzip.compress(nifti(*arguments, **options), 1)


def nnunet(cases=4, channels=2):
    description = {
        "channel_names": {str(at): "MRI" for at in range(channels)},
        "labels": {"background": 0, "organ": 1},
        "numTraining": cases,
        "file_ending": ".nii.gz",
    }
    files = {"dataset.json": json.dumps(description).encode()}
    for case in range(cases):
        files |= {f"imagesTr/limb_{case:03d}_{at:04d}.nii.gz": packed() for at in range(channels)}
        files[f"labelsTr/limb_{case:03d}.nii.gz"] = packed(organs())
    return files


def dicom(place=0.0, syntax=uid.ExplicitVRLittleEndian, side=32, **tags):
    """One slice, so many millimetres along its series."""
    own = Dataset()
    own.file_meta = FileMetaDataset()
    own.SOPClassUID, own.SOPInstanceUID, own.SeriesInstanceUID = (
        uid.CTImageStorage,
        f"{SERIES}.{next(_NUMBERS)}",
        SERIES,
    )
    own.PatientName = own.PatientID = PATIENT
    own.ImageOrientationPatient, own.ImagePositionPatient = [1, 0, 0, 0, 1, 0], [0, 0, place]
    picture = scene(0, (side, side)).convert("L")
    own.set_pixel_data(np.asarray(picture), "MONOCHROME2", 8, generate_instance_uid=False)
    if syntax == uid.RLELossless:
        own.compress(syntax, generate_instance_uid=False)
    elif syntax.is_compressed:
        own.PixelData = encaps.encapsulate([saved(picture, "JPEG2000" if syntax == uid.JPEG2000Lossless else "JPEG")])
    own.file_meta.TransferSyntaxUID = syntax
    for name, value in tags.items():
        delattr(own, name) if value is None else setattr(own, name, value)
    own.save_as(out := io.BytesIO(), enforce_file_format=True)
    return out.getvalue()
