import numpy as np

from speakerid._support.packing import unpack
from speakerid.audio.decode import load
from speakerid.background.training import detector as training
from speakerid.features.detector import forward, in_context, read_layers, step_features
from speakerid.features.fitted import fitted_arrays
from speakerid.features.mfcc import mel_power


def test_training_is_reproducible_and_its_file_tells_speech_from_music(data, samples, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SCENES", 300)
    for name, source in ("speech", "speech/background/librispeech-1*/*"), ("music", "music/train/f*"):
        (tmp_path / name).mkdir()
        for number, path in enumerate(sorted(data.glob(source))[:12]):
            (tmp_path / name / f"{number}.opus").symlink_to(path)
    folders = tmp_path / "speech", data / "noise/train", data / "rooms/train", tmp_path / "music"
    for name in "first", "second":
        training.train_detector(*folders, tmp_path / name, seed=1)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()

    arrays = unpack((tmp_path / "first").read_bytes())
    assert {name: each.shape for name, each in arrays.items()} == {
        name: each.shape for name, each in fitted_arrays().items()
    }

    def median_odds(path):
        described = forward(step_features(mel_power(load(path))), read_layers(arrays, "describing"))
        return np.median(forward(in_context(described), read_layers(arrays, "deciding")))

    assert median_odds(samples / "test/john/1.flac") > 0 > median_odds(data / "music/train/remember.opus")
