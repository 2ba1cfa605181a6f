"""Video files, in a folder for each class or in any other tree."""

from auditor.media.recordings import VIDEO_EXTENSIONS
from auditor.model.spec import FeatureSpec
from auditor.model.traits import Traits
from auditor.planning.recording_format import RecordingFormat


class VideoFolder(RecordingFormat):
    name = "videofolder"
    record = "a video file"
    traits = Traits(files_are_records=True, medium="video", features=(FeatureSpec("video", "video"),))
    ending = rf"\.({'|'.join(VIDEO_EXTENSIONS)})"
