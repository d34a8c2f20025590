// Speaking a query to the appliance's recogniser, and hearing the results in the device's own voice.

import { suggest } from "./topics.js";

const form = document.getElementById("search");
const speak = document.getElementById("speak");
const read = document.getElementById("read");
const status = document.getElementById("heard");
const LONGEST = 12_000;
let recorder;

suggest(form.topic, form.topic.dataset.url, (items) =>
  form.topic.list.replaceChildren(...items.map((item) => new Option(item.querySelector("input").dataset.label))),
);

async function record() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  recorder = new MediaRecorder(stream);
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  const timer = setTimeout(() => recorder.stop(), LONGEST);
  recorder.start();
  speak.ariaPressed = "true";
  status.textContent = speak.dataset.listening;
  const sound = await recorded;
  clearTimeout(timer);
  stream.getTracks().forEach((track) => track.stop());
  speak.ariaPressed = "false";
  status.textContent = "…";
  return sound;
}

speak.hidden = !(navigator.mediaDevices && window.MediaRecorder); // they exist only over HTTPS
speak.addEventListener("click", async () => {
  if (recorder?.state === "recording") return recorder.stop();
  try {
    const request = { method: "POST", body: await record(), headers: { "X-CSRFToken": speak.dataset.token } };
    const { text, error } = await (await fetch(speak.dataset.url, request)).json();
    status.textContent = text ? "" : (error ?? speak.dataset.failed);
    if (text) {
      form.querySelector("[name=q]").value = text;
      form.submit();
    }
  } catch {
    status.textContent = speak.dataset.failed;
  }
});

if (read && window.speechSynthesis) {
  // Other voices would send the text to the browser's maker.
  const voices = () => speechSynthesis.getVoices().filter((voice) => voice.localService);
  const offer = () => (read.hidden = !voices().length);
  offer();
  speechSynthesis.addEventListener("voiceschanged", offer);
  addEventListener("pagehide", () => speechSynthesis.cancel());
  read.addEventListener("click", () => {
    speechSynthesis.cancel();
    read.ariaPressed = String(read.ariaPressed !== "true");
    const titles = read.ariaPressed === "true" ? [...document.querySelectorAll("#results h3")] : [];
    for (const title of titles) {
      const utterance = new SpeechSynthesisUtterance(`${title.parentElement.querySelector("strong").textContent}. ${title.textContent}`);
      utterance.lang = { pt: "pt-PT", en: "en-GB" }[title.lang] ?? title.lang;
      const by = (prefix) => voices().find((voice) => voice.lang.replace("_", "-").startsWith(prefix));
      utterance.voice = by(utterance.lang) ?? by(title.lang) ?? voices()[0];
      if (title === titles.at(-1)) utterance.onend = () => (read.ariaPressed = "false");
      speechSynthesis.speak(utterance);
    }
  });
}
