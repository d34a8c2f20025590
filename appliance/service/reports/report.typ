// A report on A4. Libertinus comes with Typst; other scripts take the system's fonts.

#let report = json("report.json")
#let (ink, muted, rule, red, blue) = ("#16202e", "#586577", "#cfd6e0", "#c4271b", "#1652c9").map(rgb)

#set document(title: report.name, author: report.site, date: none)
#set text(font: ("Libertinus Serif", "IPAPGothic", "Noto Sans CJK JP"), size: 10.5pt, fill: ink, lang: report.language)
#set par(leading: 0.55em, spacing: 0.8em)
#set page(paper: "a4", margin: (x: 20mm, top: 20mm, bottom: 24mm), footer: context {
  set text(size: 8.5pt, fill: muted)
  grid(columns: (1fr, auto), gutter: 8mm, report.notice, counter(page).display("1 / 1", both: true))
})

// A pasted key or checksum has no place to break.
#show regex("[A-Za-z0-9_]{40,}"): long => long.text.clusters().join(sym.zws)
#show heading.where(level: 1): set text(size: 23pt)
#show heading.where(level: 2): set text(size: 13pt)
#show heading: set block(above: 0.65em, below: 0.65em)

// As in markup and in a browser, spaces in a row are one, and there is none at the start of a line.
#let spaced(run) = run.split(" ").map(word => if word != "" { word }).intersperse([ ]).join()

#let entry(number, item) = {
  set text(lang: item.language)
  let words = {
    text(size: 9pt, fill: muted, (text(fill: red, strong(upper(item.channel))), ..item.facts).join("  ·  "))
    heading(level: 2, item.headline)
    if item.note != "" { block(width: 100%, fill: rgb("#edf2fb"), inset: 2.4mm, radius: 1mm, item.note) }
    if item.summary != "" { par(item.summary) }
    for quote in item.quotes {
      let runs = quote.map(((run, is-hit)) => if is-hit { highlight(fill: rgb("#ffe999"), run) } else { spaced(run) })
      block(stroke: (left: 1.5pt + rule), inset: (left: 2.4mm, y: 0.6mm), text(size: 10pt, fill: muted, runs.join()))
    }
    par(link(item.url, text(size: 9.5pt, fill: blue, strong(item.action + " →"))))
  }
  let cells = (text(size: 13pt, fill: muted, str(number)), words)
  let columns = (7mm, 1fr)
  if item.picture != none {
    cells.push(link(item.url, box(radius: 1mm, clip: true, image(item.picture, width: 100%))))
    columns.push(42mm)
  }
  let whole = block(stroke: (top: 0.5pt + rule), inset: (top: 4mm), grid(columns: columns, column-gutter: 3mm, ..cells))
  // An entry stays on one page, unless it is too long for that to be worth it.
  layout(size => block(breakable: measure(whole, width: size.width).height > 110mm, whole))
}

#text(size: 9.5pt, fill: muted)[#text(fill: red, strong(upper(report.site))) #h(1fr) #report.printed]
#line(length: 100%, stroke: 1.5pt + ink)
= #report.name
#if report.note != "" { par(text(size: 11.5pt, report.note)) }
#for (number, item) in report.entries.enumerate(start: 1) {
  v(2.5mm)
  entry(number, item)
}
