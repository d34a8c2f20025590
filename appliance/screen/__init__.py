"""What television writes down: text in the picture, and the broadcaster's subtitles.

packets -> viewer: looks and crops -> ocr (heavy) -> tracker, tickers: texts;  captions: aligned with the words
"""
