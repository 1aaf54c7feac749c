// Typesets the document that reports/document.py describes.
#let data = json(bytes(sys.inputs.data))
#let (ink, grey, rule, axis) = (rgb("#17222c"), rgb("#55626e"), rgb("#e1e6eb"), rgb("#8593a0"))
#let (wash, track, blue, orange) = (rgb("#f2f6fa"), rgb("#e9eef3"), rgb("#1f5f99"), rgb("#d55e00"))

#set document(title: data.heading + ", " + data.period, author: data.site, date: none)
#set text(font: "Libertinus Serif", size: 10.5pt, fill: ink, lang: "en", ligatures: false)
#set par(leading: 0.55em, spacing: 1.05em)
#set page(
  paper: data.paper,
  margin: (x: 18mm, top: 19mm, bottom: 20mm),
  background: place(top, rect(width: 100%, height: 4mm, fill: blue)),
  footer: context {
    set text(size: 8.5pt, fill: grey)
    let parts = (data.site, data.period, data.dateline).filter(part => part != "")
    grid(
      columns: (1fr, auto),
      column-gutter: 1em,
      parts.join("  ·  "), counter(page).display("1 of 1", both: true),
    )
  },
)
#show heading: set text(size: 13pt, fill: blue)
#show heading: set block(above: 0pt, below: 0.65em)
// A long name without spaces may break anywhere, rather than run over its neighbours.
#let name(words) = {
  show regex("\S{25,}"): word => word.text.clusters().map(box).join()
  words
}

#let tiles(part) = grid(
  columns: (1fr,) * 4,
  column-gutter: 7pt,
  ..part.tiles.map(tile => grid.cell(fill: wash, inset: (x: 9pt, y: 10pt), stack(
    spacing: 6pt,
    text(size: 18pt, weight: "bold", fill: blue, tile.value),
    tile.label,
    text(size: 8.5pt, fill: grey, tile.detail),
  ))),
)

#let with-bar(cell) = grid(
  columns: (1fr, 3.6em),
  align: horizon,
  box(width: 100%, height: 6pt, fill: track, {
    place(left, rect(width: cell.bar * 100%, height: 100%, fill: blue))
    if cell.mark != none {
      let mark(paint, width) = line(angle: 90deg, length: 10pt, stroke: width + paint)
      place(left, dx: cell.mark * 100%, dy: -2pt, mark(white, 3pt))
      place(left, dx: cell.mark * 100%, dy: -2pt, mark(orange, 1.6pt))
    }
  }),
  cell.text,
)

#let data-table(part) = {
  let count = part.columns.len()
  let is-wide = count > 6
  set text(size: if is-wide { 9pt } else { 9.5pt }, number-width: "tabular")
  // Each column gets its share of the page by the characters that it needs.
  let rows = if part.total == none { part.rows } else { part.rows + (part.total,) }
  let width(index, column) = 1fr * {
    let longest = calc.max(..rows.map(cells => cells.at(index).text.clusters().len()))
    let header = calc.max(..column.header.split(regex(if is-wide { "[ -]" } else { " " })).map(str.len)) * 1.2
    if column.is_text { calc.clamp(longest, 12, if count > 3 { 34 } else { 60 }) }
    else if column.has_bar { if is-wide { 17 } else { 36 } }
    else { calc.max(longest * 1.1, header, if is-wide { 6 } else { 14 }) + 2.5 }
  }
  let cells(values) = values.map(cell => if cell.bar == none { name(cell.text) } else { with-bar(cell) })
  let header(column) = if is-wide { column.header } else { column.header.split(" ").map(box).join(" ") }
  let total = if part.total == none { () } else {
    (table.hline(stroke: 0.5pt + axis), ..cells(part.total).map(strong))
  }
  table(
    columns: part.columns.enumerate().map(((index, column)) => width(index, column)),
    align: (x, y) => (if part.columns.at(x).is_text { left } else { right }) + (if y == 0 { bottom } else { horizon }),
    inset: (x, y) => (left: if x == 0 { 0pt } else { 5pt }, right: 0pt, y: 4.2pt),
    stroke: (x, y) => (top: if y == 0 { none } else if y == 1 { 0.5pt + axis } else { 0.4pt + rule }),
    table.header(..part.columns.map(column => text(size: 0.92em, fill: grey, header(column)))),
    ..part.rows.map(cells).flatten(),
    ..total,
  )
}

#let trend(part) = {
  if part.legend.len() > 0 {
    set text(size: 9pt, fill: grey)
    let sample(entry) = if entry.is_line {
      box(width: 10pt, height: 2pt, baseline: -2pt, fill: rgb(entry.colour))
    } else { box(width: 10pt, height: 6pt, fill: rgb(entry.colour)) }
    block(below: 2pt, part.legend.map(entry => sample(entry) + h(4pt) + entry.name).join(h(12pt)))
  }
  image(bytes(part.drawing), format: "svg", width: 100%, alt: part.geometry.title)
}

#let section(part) = block(above: 21pt, width: 100%, breakable: part.rows > 25, {
  heading(part.title)
  for item in part.blocks {
    if item.kind == "text" { block(sticky: true, below: 0.7em, item.text) }
    else if item.kind == "table" { data-table(item) }
    else if item.kind == "tiles" { tiles(item) }
    else if item.kind == "chart" { trend(item) }
    else if item.kind == "list" { list(spacing: 0.7em, ..item.lines.map(name)) }
    else {
      let terms = item.terms.map(term => (strong(term.label), term.text))
      grid(columns: (8em, 1fr), row-gutter: 1em, ..terms.flatten())
    }
  }
})

#grid(
  columns: (1fr, auto),
  column-gutter: 8mm,
  stack(
    spacing: 10pt,
    text(size: 12pt, weight: "bold", fill: blue, name(data.site)),
    text(size: 22pt)[*#data.heading*#h(3pt) #box(text(fill: grey, data.period))],
    ..if data.coverage != "" { (pad(top: 2pt, text(fill: grey, name(data.coverage))),) },
  ),
  if data.logo != none {
    context {
      let logo = image.with(data.logo, alt: "Logo")
      if measure(logo(height: 17mm)).width > 42mm { logo(width: 42mm) } else { logo(height: 17mm) }
    }
  },
)
#v(10pt)
#for notice in data.notices {
  block(
    width: 100%,
    inset: (x: 9pt, y: 7pt),
    spacing: 7pt,
    fill: if notice.is_warning { rgb("#fdf0e5") } else { wash },
    stroke: (left: 3pt + if notice.is_warning { orange } else { blue }),
    strong(notice.label + ".") + " " + name(notice.text),
  )
}
#tiles(data.headlines)
#v(4pt)
#for words in data.summary { par(text(size: 11pt, name(words))) }
#par(text(size: 9pt, fill: grey, data.glossary))
#for part in data.front { section(part) }
#for part in data.details { section(part) }
