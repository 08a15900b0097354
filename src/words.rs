//! Words for people: closed sets that are spelled the same everywhere, and help with those that are misspelt.

use std::path::Path;

use strum::VariantNames;

/// Gives an enum one spelling everywhere: its variants' names in kebab case, in files, in flags and in print.
macro_rules! words {
    ($(#[$meta:meta])* $vis:vis enum $name:ident $variants:tt) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::VariantNames)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case", parse_err_ty = String, parse_err_fn = crate::words::unknown::<Self>)]
        $(#[$meta])*
        $vis enum $name $variants
    };
}

pub(crate) use words;

/// What every enum made by [`words!`] can do.
pub(crate) trait Word: Copy + strum::VariantArray + Into<&'static str> {
    const ALL: &[Self] = Self::VARIANTS;

    fn as_str(self) -> &'static str {
        self.into()
    }
}

impl<T: Copy + strum::VariantArray + Into<&'static str>> Word for T {}

/// Why `text` is not one of `T`'s words.
pub(crate) fn unknown<T: VariantNames>(text: &str) -> String {
    format!("`{text}` is unknown; {}", did_you_mean(text, T::VARIANTS.iter().copied()))
}

/// The known word that `unknown` is most likely a misspelling of.
pub(crate) fn closest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let unknown = unknown.to_lowercase();
    known
        .into_iter()
        .map(|word| (strsim::jaro_winkler(&unknown, &word.to_lowercase()), word))
        .filter(|&(likeness, _)| likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))
        .map(|(_, word)| word)
}

/// A remedy for an unknown word: the nearest known one, or else the choices.
pub(crate) fn did_you_mean<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    suggest(unknown, &Vec::from_iter(known))
}

fn suggest(unknown: &str, known: &[&str]) -> String {
    const SHOWN: usize = 32;
    match closest(unknown, known.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None if known.is_empty() => "none is declared; declare it first".to_owned(),
        None => {
            let more = if known.len() > SHOWN { ", ..." } else { "" };
            format!("use one of `{}`{more}", known[..known.len().min(SHOWN)].join("`, `"))
        }
    }
}

/// A user's text, unable to drive the terminal.
pub(crate) fn tame(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A path as one word of a shell's command.
pub(crate) fn shell_word(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}

/// Whether a spreadsheet's cell needs an apostrophe before this text: it would begin a formula, or begins with one itself.
pub(crate) fn needs_an_apostrophe(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@', '\''])
}

/// Another program's lines, indented and marked as such.
pub(crate) fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("  | {}", tame(line))).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelling_suggests_the_nearest_word_and_nonsense_lists_the_choices() {
        assert_eq!(did_you_mean("vioce", ["Desk", "Voice"]), "did you mean `Voice`?");
        assert_eq!(did_you_mean("zzz", ["Desk", "Voice"]), "use one of `Desk`, `Voice`");
    }
}
