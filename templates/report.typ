// The document arrives as JSON. Its strings are shown, and never evaluated.
#let doc = json(bytes(sys.inputs.document))
#let brief = doc.parts.len() == 0
#let (ink, muted, rule, accent) = ("#1c2330", "#5b6472", "#d9dde3", "#17508f").map(rgb)
#let tones = (
  good: (rgb("#17663f"), rgb("#edf7f1")),
  neutral: (rgb("#34445c"), rgb("#f2f5f9")),
  caution: (rgb("#8a5300"), rgb("#fff7e8")),
  alert: (rgb("#a32020"), rgb("#fdf1f0")),
)
#let fallbacks = ("Noto Sans Arabic", "Noto Sans CJK SC", "DejaVu Sans")

#set document(title: doc.title, date: none, keywords: "Written by evalplan.")
#set text(font: ("Libertinus Serif", ..fallbacks), size: if brief { 9.5pt } else if doc.chapter { 11pt } else { 10.5pt }, fill: ink)
#set par(leading: if doc.chapter { 0.65em } else if brief { 0.45em } else { 0.55em }, spacing: if doc.chapter { 1.1em } else if brief { 0.6em } else { 0.85em })
#set page(
  paper: "a4",
  margin: if brief { (x: 14mm, top: 12mm, bottom: 18mm) } else if doc.chapter { 26mm } else { (x: 22mm, y: 22mm) },
  footer: context text(7.5pt, fill: muted)[#doc.footer #h(1fr) #counter(page).display()],
)
#show heading.where(level: 1): it => block(
  width: 100%, above: 2em, below: 0.7em, stroke: (top: if not doc.chapter { 1.2pt + ink }), inset: (top: 0.6em),
  sticky: true, text(15pt, it.body),
)
#show heading.where(level: 2): set block(above: 1.6em, below: 0.8em)
#show heading.where(level: 2): set text(12pt)

// A path or a digest may break anywhere, rather than run off the page.
#let breakable(body) = {
  show regex("[!-~]{30,}"): it => it.text.clusters().map(box).join()
  body
}
#let mono(body) = text(font: ("DejaVu Sans Mono", ..fallbacks), size: 0.8em, breakable(body))
#let words(item) = {
  if item.style == "code" { mono(item.text) }
  else if item.style == "strong" { strong(breakable(item.text)) }
  else if item.style == "muted" { text(fill: muted, breakable(item.text)) }
  else if item.style in tones { text(fill: tones.at(item.style).first(), strong(item.text)) }
  else { breakable(item.text) }
}

#let show-table(it) = block(breakable: not it.short, above: 1.2em, below: 1.2em, {
  set text(0.92em)
  if it.caption != "" { block(sticky: true, below: 0.6em, strong(it.caption)) }
  table(
    columns: it.shares.map(share => share * 1fr),
    align: (x, y) => (if it.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (x, y) => (left: if x == 0 { 0pt } else if it.numeric.at(x - 1) and not it.numeric.at(x) { 14pt } else { 7pt }, right: 0pt, y: if brief { 2.4pt } else { 4pt }),
    stroke: (x, y) => (top: if y > 1 { 0.3pt + rule }),
    table.header(table.hline(stroke: 0.9pt), ..it.titles.map(strong), table.hline(stroke: 0.5pt)),
    ..it.rows.flatten().map(words),
    table.hline(stroke: 0.9pt),
  )
  if it.note != "" { block(above: 0.6em, text(0.92em, fill: muted, it.note)) }
})

#let show-figure(it) = block(breakable: false, above: 1.4em, below: 1.4em, width: 100%, {
  let picture(panel) = box(image(bytes(panel.svg), width: panel.inches * if doc.chapter { 0.92in } else { 0.96in }, alt: panel.alt))
  align(center, it.panels.map(picture).join(" "))
  text(0.92em, fill: muted, it.caption)
})

#let show-blocks(blocks, boxed: false) = for it in blocks {
  if it.kind == "Paragraph" {
    set par(justify: doc.chapter)
    block({ if it.lead != "" { strong(it.lead) + " " }; words(it.text) })
  } else if it.kind == "Bullets" {
    list(..it.items.map(breakable))
  } else if it.kind == "Commands" {
    block(width: 100%, fill: rgb("#f4f6f9"), inset: 8pt, it.lines.map(mono).join(linebreak()))
  } else if it.kind == "Facts" {
    grid(
      columns: (9.5em, 1fr),
      inset: (y: if boxed { 2.2pt } else if brief { 2.8pt } else { 4pt }),
      stroke: (x, y) => (top: if y > 0 and not boxed { 0.3pt + rule }),
      ..it.items.map(((label, lines)) => (text(fill: muted, label), lines.map(words).join(if brief { " " } else { linebreak() }))).flatten(),
    )
  } else if it.kind == "Table" {
    show-table(it)
  } else if it.kind == "Figure" {
    show-figure(it)
  } else {
    let (tone, tint) = tones.at(it.tone)
    let edges = (left: 3pt + tone, rest: if it.tone == "alert" { 0.6pt + tone })
    block(width: 100%, fill: tint, stroke: edges, inset: if brief { 5pt } else { (x: 11pt, y: 9pt) }, {
      block(sticky: true, text(if it.headline { 1.45em } else { 1em }, fill: tone, strong(it.title)))
      show-blocks(it.blocks, boxed: true)
    })
  }
}

#if doc.kicker != "" { text(0.9em, fill: accent, strong(doc.kicker)) }
#block(width: 100%, {
  set text(if brief { 15pt } else { 18pt }, dir: if doc.rtl { rtl } else { ltr })
  strong(breakable(doc.title))
})
#if doc.byline != "" { block(below: 1.2em, text(fill: muted, doc.byline)) }
#show-blocks(doc.opening)
#for part in doc.parts {
  heading(level: 1, part.title)
  if part.note != "" { block(sticky: true, text(fill: muted, part.note)) }
  for section in part.sections {
    if section.title != "" {
      heading(level: 2, {
        section.title
        if section.tag != "" { text(9pt, weight: "regular", fill: muted, "  (" + section.tag + ")") }
      })
    }
    if part.key == "references" {
      for it in section.blocks { par(hanging-indent: 1.5em, it.text.text) }
    } else { show-blocks(section.blocks) }
  }
}
