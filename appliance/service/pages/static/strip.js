// A click on the timeline plays from there: in the page's player if it has one, or else on the channel's page.

const strip = document.querySelector(".strip");
const [start, end] = [Number(strip.dataset.start), Number(strip.dataset.end)];
const player = strip.dataset.watch ? null : await import("./player.js");
const WIDTH = 10000;

strip.addEventListener("click", ({ target, clientX }) => {
  const lane = target.closest("svg")?.getBoundingClientRect();
  if (!lane) return;
  const instant = Math.round(start + ((end - start) * (clientX - lane.left)) / lane.width);
  if (player) player.play(instant);
  else location.assign(`${strip.dataset.watch}${instant}/`);
});

document.getElementById("player")?.addEventListener("timeupdate", () => {
  const x = (WIDTH * (player.now() - start)) / (end - start);
  for (const line of strip.querySelectorAll("line")) line.setAttribute("transform", `translate(${x})`);
});
