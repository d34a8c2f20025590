"""The words never depend on the screen being read."""

from concurrent.futures import Future
from contextlib import closing

import pytest

import examples
from appliance import batch, pipeline
from appliance.driver import Driver
from appliance.driver.readers import FileReader
from appliance.timeline import join
from tests.capture.rack import ffmpeg, until
from tests.driver.workers import JOB


@pytest.fixture(scope="module")
def opening(tmp_path_factory):
    ffmpeg("-i", examples.BULLETIN, "-t", 41, "-c", "copy", path := tmp_path_factory.mktemp("opening") / "news.ts")
    return path


def test_crops_wait_behind_a_slow_worker_while_the_words_go_on(opening, batcher, monkeypatch):
    held, submit = [], batcher.workers.submit

    def slow(step, *arguments, live):
        if step is not pipeline.read:
            return submit(step, *arguments, live=live)
        assert not live
        held.append((Future(), *arguments))
        return held[-1][0]

    monkeypatch.setattr(batcher.workers, "submit", slow)
    outputs = []
    with closing(Driver("tv", FileReader(opening, JOB), batcher, JOB, live=True)) as driver:

        def advance():
            driver.feed(1)
            outputs.extend(filter(None, [driver.collect()]))
            return outputs

        until(lambda: advance() and any(word.text.startswith("sismo") for word in outputs[-1].part.words))
        assert outputs[-1].checkpoint.unread and not any(output.part.screen for output in outputs)
        monkeypatch.setattr(batcher.workers, "submit", submit)
        for result, footage in held:
            result.set_result(pipeline.read(footage))
        until(lambda: advance()[-1].final)
    assert not any(output.faults for output in outputs)
    assert "Sismo sentido no Algarve" in [story.title for story in join([output.part for output in outputs]).stories]


def test_with_no_model_the_words_stand_and_it_is_not_fetched_for_every_crop(opening, batcher, no_screen_model, caplog):
    ((_, timeline),) = batch.run([opening], JOB, batcher=batcher)
    assert timeline.words and timeline.stories and not timeline.screen
    assert caplog.text.count("the screen could not be read: cannot download the model ppocr") == 1
    assert no_screen_model.call_count == 1
