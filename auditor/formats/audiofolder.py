"""Sound files, in a folder for each class or in any other tree."""

from auditor.media.recordings import SOUND_EXTENSIONS
from auditor.model.spec import FeatureSpec
from auditor.model.traits import Traits
from auditor.planning.recording_format import RecordingFormat


class AudioFolder(RecordingFormat):
    name = "audiofolder"
    record = "a sound file"
    traits = Traits(files_are_records=True, medium="audio", features=(FeatureSpec("audio", "audio"),))
    ending = rf"\.({'|'.join(SOUND_EXTENSIONS)})"
