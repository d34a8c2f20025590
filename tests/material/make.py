"""Speaks the test material. usage: python -m tests.material.make VOICES CACHE      (see examples/README.md)

The Piper voices ljspeech, john and cori were trained on public-domain recordings. The others are Kokoro's.
"""

import json
import sys
from pathlib import Path

import av
import numpy as np

from examples.making.voices import RATE, Kokoro, piper, sentences

HERE = Path(__file__).parent
# name: language, gender, voice, text
SCRIPT = {
    "ljspeech": ("en", "female", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
        "Good evening, and welcome to the news. A strong earthquake shook the south of the country early this morning. "
        "Dozens of houses were damaged, and several people were taken to hospital. "
        "Rescue teams are still searching the ruins of an old school. "
        "The government has promised to help every family that lost its home. "
        "Scientists say that smaller shocks may follow in the coming days. "
        "Roads and bridges near the coast will stay closed until they have been checked. "
        "Many people are spending the night in their cars. We will bring you more on that story later in the hour."),
    "john": ("en", "male", "en/en_US/john/medium/en_US-john-medium.onnx",
        "The central bank raised interest rates again today. "
        "Prices have been rising faster than wages for more than a year. "
        "Shares fell sharply in London after the decision was announced. "
        "Small companies say that they can no longer afford to borrow money. "
        "The finance minister told Parliament that the economy would recover by the summer. "
        "The unions do not believe him, and they are planning a national strike. "
        "Families with large loans will feel the change next month. "
        "Another decision is expected before the end of the year."),
    "cori": ("en", "female", "en/en_GB/cori/high/en_GB-cori-high.onnx",
        "Portugal have reached the final of the football championship. "
        "They beat Spain with a goal in the last minute of the match. "
        "Thousands of supporters filled the streets of Lisbon to celebrate. "
        "The coach said that he had never seen his players work so hard. "
        "The captain hurt his knee in the first half and may miss the next game. "
        "Tickets for the final were sold out within an hour. "
        "The team will travel to Paris on Friday morning. They have not won the trophy for many years."),
    "george": ("en", "male", "bm_george",
        "Heavy rain will spread across the north of the country tonight. "
        "Strong winds are expected along the coast, and there may be snow on the hills. "
        "Tomorrow will be cold and cloudy in most places. The sun should return at the weekend."),
    "pt_female": ("pt", "female", "pf_dora",
        "Os médicos e os enfermeiros estão em greve. Milhares de consultas foram adiadas nos hospitais. "
        "O ministro vai receber os sindicatos na próxima semana. A empresa Microsoft abriu um escritório em Lisboa."),
    "pt_male": ("pt", "male", "pm_alex",
        "Um incêndio destruiu uma fábrica durante a noite. Os bombeiros ainda estão no local. "
        "A polícia está a investigar as causas do fogo."),
    "es_female": ("es", "female", "ef_dora",
        "El presidente ha convocado elecciones para el mes de mayo. Los partidos ya preparan la campaña. "
        "Las encuestas anuncian un resultado muy ajustado."),
    "es_male": ("es", "male", "em_alex",
        "Las fuertes lluvias han inundado varias calles de Valencia. "
        "Muchos vecinos han pasado la noche fuera de casa."),
    "ja_female": ("ja", "female", "jf_alpha", "今朝、東京で強い地震がありました。 明日は全国で雨が降るでしょう。"),
}  # fmt: skip
# eSpeak cannot read kanji.
PHONEMES = {
    "今朝、東京で強い地震がありました。": "kesa, toːkʲoː de ʦɨjoi ʥiɕiɴ ɡa aɾimaɕita.",
    "明日は全国で雨が降るでしょう。": "aɕita βa ʣeŋkokɯ de ame ɡa ɸɯɾɯ deɕoː.",
}


def speak(kokoro, language, voice, text):
    if voice.endswith(".onnx"):
        say = piper(voice)
        yield from ((sentence, say(sentence)) for sentence in sentences(text))
    elif language == "ja":
        yield from ((sentence, kokoro.pronounce(PHONEMES[sentence], voice)) for sentence in text.split())
    else:
        yield from ((sentence, kokoro.say(sentence, voice, language)) for sentence in sentences(text))


def main(voices, cache):
    kokoro, index = Kokoro(Path(voices), Path(cache)), {}
    for name, (language, gender, voice, text) in SCRIPT.items():
        sound, spans = np.zeros(0, np.float32), []
        for sentence, samples in speak(kokoro, language, voice, text):
            spans.append([len(sound) * 1000 // RATE, (len(sound) + len(samples)) * 1000 // RATE, sentence])
            sound = np.pad(np.concatenate([sound, samples]), (0, RATE // 4))
        index[name] = {"language": language, "gender": gender, "sentences": spans}
        with av.open(HERE / f"{name}.opus", "w") as file:
            stream = file.add_stream("libopus", RATE, layout="mono", bit_rate=26_000)
            frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            file.mux(stream.encode(frame) + stream.encode(None))
    (HERE / "voices.json").write_text(json.dumps(index, ensure_ascii=False, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
