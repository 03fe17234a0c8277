//! Splits JVM options into words. Each source has its own rules, and none has a shell's.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Options,
    FlagsFile,
    ArgumentFile,
}

/// A variable or a `-XX:VMOptionsFile`: quotes only.
pub fn split_options(text: &str) -> Vec<String> {
    split(text, Syntax::Options)
}

/// A `-XX:Flags` file: quotes, and comments that start between words.
pub fn split_flags_file(text: &str) -> Vec<String> {
    split(text, Syntax::FlagsFile)
}

/// An `@argfile`: comments anywhere, and escapes and continued lines within quotes.
pub fn split_argument_file(text: &str) -> Vec<String> {
    split(text, Syntax::ArgumentFile)
}

fn split(text: &str, syntax: Syntax) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut chars = text.chars().peekable();
    while let Some(next) = chars.next() {
        match next {
            '#' if syntax == Syntax::ArgumentFile || (syntax == Syntax::FlagsFile && word.is_none()) => {
                // java drops a word that runs into a comment.
                word = None;
                while chars.next_if(|&letter| !is_line_end(letter)).is_some() {}
            }
            '"' | '\'' => read_quoted(&mut chars, next, syntax, word.get_or_insert_default()),
            _ if next.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(next),
        }
    }
    words.extend(word);
    words
}

fn read_quoted(chars: &mut Peekable<Chars>, quote: char, syntax: Syntax, word: &mut String) {
    // In the two kinds of file that have comments, the end of a line closes a quote.
    while let Some(next) = chars.next_if(|&letter| syntax == Syntax::Options || !is_line_end(letter)) {
        match next {
            _ if next == quote => return,
            '\\' if syntax == Syntax::ArgumentFile => match chars.next() {
                Some('\n' | '\r') => while chars.next_if(char::is_ascii_whitespace).is_some() {},
                Some('n') => word.push('\n'),
                Some('r') => word.push('\r'),
                Some('t') => word.push('\t'),
                Some('f') => word.push('\x0c'),
                other => word.extend(other),
            },
            _ => word.push(next),
        }
    }
}

fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\r')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_have_quotes_and_nothing_else() {
        assert_eq!(split_options(" -Da='x \"y'z\n#b \"c\\\" 'open"), ["-Da=x \"yz", "#b", "c\\", "open"]);
        assert!(split_options(" \t").is_empty());
    }

    #[test]
    fn flags_files_have_comments_between_words() {
        assert_eq!(split_flags_file("# +UseZGC\n+UseG1GC A=b#c # d\nE='f g'"), ["+UseG1GC", "A=b#c", "E=f g"]);
    }

    #[test]
    fn argument_files_have_comments_escapes_and_continued_lines() {
        let text = "-Da=x#dropped\n-Db=\"p\\tq \\\r\n   r#\"s\\t '' \"open\nMain";
        assert_eq!(split_argument_file(text), ["-Db=p\tq r#s\\t", "", "open", "Main"]);
    }
}
