// The topic picker: suggestions for what is typed, or the tree a level at a time. Ticked topics move to the top.

export function suggest(input, url, show) {
  let timer, latest;
  const ask = async (query) => {
    const asked = (latest = {});
    const response = await fetch(`${url}?${new URLSearchParams(query)}`);
    const list = document.createElement("ul");
    list.innerHTML = response.ok && !response.redirected ? await response.text() : "";
    if (asked === latest) show([...list.children]);
  };
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => ask({ q: input.value }), 200);
  });
  return ask;
}

// A picker may come into the page at any time, so each is made ready when it is first used.
const ready = new WeakSet();

function prepare({ target }) {
  const picker = target.closest?.(".picker");
  if (!picker || ready.has(picker)) return;
  ready.add(picker);
  const [chosen, offered, input] = [".chosen", ".offered", "[type=search]"].map((part) => picker.querySelector(part));
  const isNew = (item) => !chosen.querySelector(`[value="${CSS.escape(item.querySelector("input").value)}"]`);
  const ask = suggest(input, picker.dataset.url, (items) => offered.replaceChildren(...items.filter(isNew)));

  input.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  picker.addEventListener("click", async ({ target }) => {
    if (!("parent" in target.dataset)) return;
    await ask({ parent: target.dataset.parent });
    offered.querySelector("input")?.focus();
  });
  offered.addEventListener("change", ({ target }) => {
    chosen.append(target.closest("li"));
    target.focus();
  });
}

for (const name of ["click", "input", "keydown"]) document.addEventListener(name, prepare, { capture: true });
