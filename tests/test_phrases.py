import pytest

from appliance import phrases


@pytest.mark.parametrize(
    ("language", "text", "cue"),
    [
        ("pt", "Ana Lobo, RTP, Bruxelas.", "signoff"),
        ("pt", "Rui Matos, Ana Lobo e Hugo de Lima, a RTP em Viana do Castelo.", "signoff"),
        ("pt", "Sara Nunes, para a SIC, em Paris.", "signoff"),
        ("pt", "JA A SEGUIR, OS GOLOS.", "teaser"),
        ("pt-PT", "Mudamos de assunto.", "opening"),
        ("en", "TOM REED, BBC NEWS, LEEDS.", "signoff"),
        ("en", "Let’s bring in our analyst.", "handover"),
        ("es", "¿Y ahora qué?", "question"),
        ("es", "Nos lo cuenta Íñigo Rey.", "handover"),
        ("gl", "Boas noites.", "greeting"),
        ("ja", "次のニュースです。", "opening"),
        ("ja", "以上、大阪からお伝えしました。", "signoff"),
        ("fr", "Pourquoi ?", "question"),
    ],
)
def test_set_phrases_are_found(language, text, cue):
    assert cue in phrases.cues(text, language)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("pt", "O Governo nomeou a nova administração da RTP."),
        ("pt", "Rui Matos deixa a RTP em março."),
        ("pt", "Segundo fonte do processo, RTP vai recorrer da multa."),
        ("pt", "A empresa foi obrigada a devolver o dinheiro."),
        ("pt", "Os moradores foram obrigados a sair de casa."),
        ("pt", "O debate foi transmitido em direto e durou três horas."),
        ("en", "Thanksgiving travel has broken all records."),
        ("en", "The climbers survived thanks to a passing shepherd."),
        ("en", "Police are checking reports of a second gunman."),
        ("en", "Texas has more wind farms than any other state."),
        ("es", "Los montañeros se salvaron gracias a un pastor."),
    ],
)
def test_news_is_not_taken_for_ceremony(language, text):
    assert not phrases.is_ceremony(text, phrases.cues(text, language))


@pytest.mark.parametrize(
    ("language", "text", "wanted"),
    [
        ("en", "Good evening, and first, a storm has hit Cork.", "A storm has hit Cork."),
        ("en", "Andorra has voted.", "Andorra has voted."),
        ("pt", "Boa noite, o Porto ganhou.", "O Porto ganhou."),
        ("pt", "E o Porto ganhou.", "O Porto ganhou."),
        ("pt", "É amanhã que abre a feira.", "É amanhã que abre a feira."),
        ("pt", "Olaria de Barcelos em risco.", "Olaria de Barcelos em risco."),
        ("pt", "Vivaldi volta a Mafra.", "Vivaldi volta a Mafra."),
        ("pt", "Boa noite.", ""),
        ("ja", "さて、台風が近づいています。", "台風が近づいています。"),
    ],
)
def test_preambles_are_cut(language, text, wanted):
    assert phrases.without_preamble(text, language) == wanted


@pytest.mark.parametrize(
    ("kind", "language", "text", "wanted"),
    [
        ("stumble", "pt", "O preço da da água vai subir em.", 2),
        ("stumble", "pt", "A obra acabou e é a maior do país.", 0),
        ("stumble", "pt", "O ministro diz que não dá para esperar.", 0),
        ("stumble", "en", "Sources say the plane made an.", 1),
        ("stumble", "en", "The world's first plan B has failed.", 0),
        ("chatter", "pt", "Vamos ver as imagens.", 1),
        ("chatter", "pt", "Os preços estão nos máximos dos últimos anos.", 0),
        ("chatter", "en", "Let's look at the map.", 2),
        ("chatter", "ja", "台風が近づいています。", 0),
    ],
)
def test_stumbles_and_chatter_are_counted(kind, language, text, wanted):
    assert phrases.count(kind, text, language) == wanted


def test_a_goodbye_in_the_news_is_no_farewell():
    assert "farewell" not in phrases.cues("Thousands have said goodbye to the singer.", "en")
