//! Moves the items of a list in a JSON file together with their comments.

use jsonc_parser::cst::{CstArray, CstNode};

/// An item as it is written, with the comments above it and those after it on its line.
#[derive(Default)]
struct Entry {
    above: Vec<String>,
    item: String,
    beside: Vec<String>,
}

/// The text of `list` with the items from these `places` in it. A new item, which has no place, is left as `null`.
pub(super) fn rearranged(list: &CstArray, places: &[Option<usize>]) -> String {
    let (entries, last_comments) = entries(list);
    let outer = list.parent().and_then(|key| key.indent_text()).unwrap_or_default();
    let inner = list.elements().first().and_then(CstNode::indent_text).filter(|it| *it != outer);
    let inner = inner.unwrap_or(format!("{outer}  "));
    let new = Entry { item: "null".to_owned(), ..Entry::default() };
    let mut lines = Vec::new();
    for (at, place) in places.iter().enumerate() {
        let Entry { above, item, beside } = place.and_then(|place| entries.get(place)).unwrap_or(&new);
        let comma = if at + 1 < places.len() { "," } else { "" };
        let comments: String = beside.iter().flat_map(|it| [" ", it]).collect();
        lines.extend(above.iter().cloned().chain([format!("{item}{comma}{comments}")]));
    }
    let end = if list.to_string().contains("\r\n") { "\r\n" } else { "\n" };
    let lines: String = lines.iter().chain(&last_comments).flat_map(|it| [end, &inner, it]).collect();
    format!("[{lines}{end}{outer}]")
}

/// And the comments below the last.
fn entries(list: &CstArray) -> (Vec<Entry>, Vec<String>) {
    let (mut entries, mut above, mut is_on_its_line) = (Vec::<Entry>::new(), Vec::new(), false);
    for node in list.children() {
        if node.is_newline() {
            is_on_its_line = false;
        } else if node.is_comment() {
            let comments =
                entries.last_mut().filter(|_| is_on_its_line).map_or(&mut above, |it| &mut it.beside);
            comments.push(node.to_string());
        } else if !node.is_trivia() && !node.is_token() {
            entries.push(Entry {
                above: std::mem::take(&mut above),
                item: node.to_string(),
                beside: Vec::new(),
            });
            is_on_its_line = true;
        }
    }
    (entries, above)
}
