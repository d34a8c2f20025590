"""`newswatch enrol`."""

from appliance import batch, cli
from appliance.job import Job
from appliance.service.channels import jobs
from tests import material


def test_a_voice_enrolled_from_samples_is_named_in_later_recordings(tmp_path):
    said = [material.save(tmp_path / f"{n}.wav", clip.samples) for n, clip in enumerate(material.sentences("john"))]
    for _ in range(2):
        assert cli.main(["enrol", " John  Smith", *map(str, said[:3])]) == 0
    assert [voice.name for voice in jobs.voices()] == ["John Smith"]
    timeline = batch.process(said[4], Job(("en",), voices=jobs.voices()))
    assert [speaker.name for speaker in timeline.speakers] == ["John Smith"]


def test_a_sample_with_no_voice_enrols_nobody(tmp_path, capsys):
    silence = material.save(tmp_path / "silence.wav", [0] * 64_000)
    assert cli.main(["enrol", "Ana", str(silence)]) == 1
    assert "at least 3 seconds of speech" in capsys.readouterr().err
    assert jobs.voices() == ()
