//! Writes the one HTML file.

use std::io::{self, Write};

use crate::{Entry, Overview};

const TEMPLATE: &str = include_str!("../page/page.html");
const STYLE: &str = include_str!("../page/page.css");
const SCRIPTS: [&str; 7] = [
    include_str!("../page/dom.js"),
    include_str!("../page/graph.js"),
    include_str!("../page/panes.js"),
    include_str!("../page/decisions.js"),
    include_str!("../page/flame.js"),
    include_str!("../page/overview.js"),
    include_str!("../page/main.js"),
];

/// With an overview, every entry must have its run time.
pub fn write_page(out: &mut impl Write, overview: Option<&Overview>, entries: &[Entry]) -> io::Result<()> {
    write!(out, "{}", TEMPLATE.replace("/* page.css */", STYLE))?;
    let summaries: Vec<_> = entries.iter().map(|it| &it.summary).collect();
    // With no `<`, no name can end the element. The page puts names only into text nodes.
    let index = serde_json::to_string(&summaries)?.replace('<', "\\u003c");
    writeln!(out, "<script type=\"application/json\" id=\"index\">{index}</script>")?;
    let overview = serde_json::to_string(&overview)?.replace('<', "\\u003c");
    writeln!(out, "<script type=\"application/json\" id=\"live\">{overview}</script>")?;
    for (number, entry) in entries.iter().enumerate() {
        writeln!(out, "<script type=\"text/plain\" id=\"details-{number}\">{}</script>", entry.details)?;
    }
    writeln!(out, "<script>\n\"use strict\";\n{}</script>", SCRIPTS.join("\n"))?;
    out.flush()
}
