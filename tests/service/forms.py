"""A page's form, filled in and sent as a browser would."""

from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin


class Form(HTMLParser):
    """The first form on a page that has `holding` in its HTML."""

    def __init__(self, browser, url, holding, html=None):
        super().__init__()
        self.browser, self.url, self.values, self.buttons, self.within = browser, url, {}, {}, None
        parts = (html or browser.get(url).text).split("<form")[1:]
        self.html = next(form for part in parts if holding in (form := part.split("</form>")[0]))
        self.feed("<form" + self.html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.url = urljoin(self.url, given.get("action", ""))
        elif (
            tag == "input"
            and "name" in given
            and (given.get("type") not in ("checkbox", "radio") or "checked" in given)
        ):
            self.values.setdefault(given["name"], []).append(given.get("value", "on" if "checked" in given else ""))
        elif tag == "option" and ("selected" in given or self.within[1]["name"] not in self.values):
            self.values[self.within[1]["name"]] = [given["value"]]
        elif tag in ("select", "textarea", "button"):
            self.within = tag, given
            if tag == "textarea":
                self.values[given["name"]] = [""]

    def handle_data(self, text):
        if self.within and self.within[0] == "textarea":
            self.values[self.within[1]["name"]] = [text.removeprefix("\n").replace("\n", "\r\n")]
        elif self.within and self.within[0] == "button":
            self.buttons[text.strip()] = self.within[1]

    def handle_endtag(self, tag):
        if self.within and tag == self.within[0]:
            self.within = None

    def press(self, label, typed=None, **more):
        button = self.buttons[label]
        pressed = {button["name"]: button.get("value") or ""} if "name" in button else {}
        body = urlencode({**self.values, **(typed or {}), **more, **pressed}, doseq=True)
        url = urljoin(self.url, button.get("formaction", ""))
        return self.browser.post(url, body, "application/x-www-form-urlencoded", follow=True)

    def after(self, response, holding):
        """The form as it comes back in an answer."""
        return Form(self.browser, self.url, holding, response.text)
