"""Subtitle files as a broadcaster's systems write them."""


def stl(*blocks, start="10000000", code_page="00", rate=25):
    """Each block is a timecode in, one out, its bytes, and optionally its extension number and comment flag."""
    header = bytearray(b" " * 1024)
    header[:14] = f"850STL{rate}.011{code_page}".encode()
    header[256:264] = start.encode()
    for number, (begin, end, text, *more) in enumerate(blocks):
        extension, comment = more or (0xFF, 0)
        header += bytes([0, number, 0, extension, 0, *begin, *end, 20, 2, comment]) + text.ljust(112, b"\x8f")
    return bytes(header)


def ttml(body, attributes=""):
    spaces = 'xmlns="http://www.w3.org/ns/ttml" xmlns:ttp="http://www.w3.org/ns/ttml#parameter"'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<tt {spaces} {attributes}><body>{body}</body></tt>'.encode()


def srt(text, hour=0):
    return f"1\n{hour:02}:00:01,000 --> {hour:02}:00:03,400\n{text}\n".encode()
