"""OpenAI's Whisper on CTranslate2, for the languages that Parakeet lacks and to tell languages by ear."""
