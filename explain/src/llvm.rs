//! Reads positions back out of what LLVM made: its IR, its remarks and its line table.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use lanner_hotspot::Explanation;
use lanner_ir::Position;
use lanner_llvm_backend::debug_lines::unpack;
use object::{Object, ObjectSection};

use crate::listing::Listing;
use crate::places::Places;

/// The method alone, with places instead of debug locations.
pub fn listing(module: &str, places: &mut Places) -> Listing {
    let locations: HashMap<&str, u32> = (module.lines().filter(|line| line.starts_with('!')))
        .filter_map(|line| {
            let (name, node) = line.split_once(" = ")?;
            Some((name, node.split_once("!DILocation(line: ")?.1.split(',').next()?.parse().ok()?))
        })
        .collect();
    let mut listing = Listing::new("llvm", "LLVM IR, optimized");
    let method = module.lines().skip_while(|line| !(line.starts_with("define ") && line.contains("@method(")));
    for line in method.take_while(|&line| line != "}").filter(|line| !line.is_empty()) {
        let Some((before, after)) = line.split_once(", !dbg ") else {
            // A label's predecessors are padded to a far column.
            listing.push(
                0,
                &line
                    .split_once(" ; preds")
                    .map_or(line.into(), |(a, b)| format!("{}  ; from{}", a.trim_end(), &b[2..])),
            );
            continue;
        };
        let (name, rest) = after.split_at(after.find([',', ' ']).unwrap_or(after.len()));
        listing.push(places.of(locations.get(name).and_then(|&it| unpack(it))), &format!("{before}{rest}"));
    }
    listing.push(0, "}");
    listing
}

/// The position and the text of a remark.
pub fn remark(text: &str) -> Option<(Option<Position>, &str)> {
    let (location, text) = text.split_once(": ")?;
    Some((unpack(location.split(':').nth(1)?.parse().ok()?), text))
}

/// From each offset in the code on, the position that holds until the next.
pub fn line_table(explanation: &Explanation) -> Option<BTreeMap<usize, Option<Position>>> {
    let file = object::File::parse(&explanation.object[..]).ok()?;
    let section = gimli::DebugLine::new(file.section_by_name(".debug_line")?.data().ok()?, gimli::LittleEndian);
    // The one function starts its section, so its addresses need no relocation.
    let mut rows = section.program(gimli::DebugLineOffset(0), 8, None, None).ok()?.rows();
    let mut table = BTreeMap::new();
    while let Some((_, row)) = rows.next_row().ok()? {
        let position = row.line().filter(|_| !row.end_sequence()).and_then(|line| unpack(line.get() as u32));
        table.insert(explanation.text_start as usize + row.address() as usize, position);
    }
    Some(table)
}
