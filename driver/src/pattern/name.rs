//! The part of a pattern that names a package, a class or a method.

use wildmatch::WildMatch;

const WILDCARDS: [char; 2] = ['*', '?'];
const FILE_ENDINGS: [&str; 4] = [".class", ".java", ".kt", ".jar"];
/// These come from quoting, regular expressions, descriptors and other separators than the comma.
const STRAY_CHARACTERS: &str = "\"'`\\|^+=@:;[]{})";

/// Each glob is one way to read what was typed, with dots as its only separators.
#[derive(Clone, Debug)]
pub struct Name(Vec<WildMatch>);

impl Name {
    pub fn matches(&self, dotted: &str) -> bool {
        self.0.iter().any(|glob| glob.matches(dotted))
    }

    /// For a name with nothing after it.
    pub fn of_class_or_method(typed: &str) -> Result<Name, String> {
        if FILE_ENDINGS.iter().any(|ending| typed.ends_with(ending)) {
            return Err("it names a file; write the class as pkg.Class, with no folder or ending".into());
        }
        if typed.contains('#') || typed.contains("::") {
            return Name::of_method(typed);
        }
        let name = dotted(without_jdk_module(typed))?;
        let mut readings = with_nested_classes(&name);
        let looks_like_package = name.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '_' | '.'));
        if looks_like_package && name.contains('.') {
            readings.push(format!("{name}.*"));
        } else if name.starts_with(|first: char| matches!(first, 'a'..='z' | '<'))
            && !name.contains(['.', '$', '*', '?'])
        {
            return Err(format!("it names no class; write *.{name} for a method, or {name}.* for a package or class"));
        }
        Ok(Name::new(&readings))
    }

    /// For a name that is known to be a method's, by its separator or by the parameters after it.
    pub fn of_method(typed: &str) -> Result<Name, String> {
        let name = dotted(without_jdk_module(typed))?;
        let (class, method) = name.rsplit_once('.').unwrap_or(("", &name));
        let mut readings = with_nested_classes(&name);
        // Source code and Javadoc name a constructor `B::new`, `B#B` or `B(int)`.
        let is_capitalized = method.starts_with(char::is_uppercase);
        if !class.is_empty() && (method == "new" || class.rsplit(['.', '$']).next() == Some(method)) {
            readings.extend(with_nested_classes(&format!("{class}.<init>")));
        } else if is_capitalized && !method.contains(WILDCARDS) {
            readings.extend(with_nested_classes(&format!("{name}.<init>")));
        } else if class.is_empty() && !name.contains(WILDCARDS) {
            return Err(format!("it names no class; write pkg.Class.{name} or *.{name}"));
        }
        Ok(Name::new(&readings))
    }

    /// The JVM allows nearly any character, and JRuby and Nashorn use some that Java does not. `lanner bisect` must be
    /// able to name their methods, so such a name is taken as it is when a whole descriptor follows it.
    pub fn of_other_language(typed: &str) -> Option<Name> {
        let (_, method) = typed.rsplit_once('.')?;
        let is_unusual = typed.contains(['\\', '^', '=', '|', '+']) || method.starts_with(':');
        is_unusual.then(|| Name::new(&[typed.replace('/', ".")]))
    }

    /// For a stack trace's frame, where a loader and a module may come first.
    pub fn of_frame(typed: &str) -> Result<Name, String> {
        Name::of_method(split_module(typed).map_or(typed, |(_, name)| name))
    }

    fn new(readings: &[String]) -> Name {
        Name(readings.iter().map(|reading| WildMatch::new(reading)).collect())
    }
}

/// Splits `java.base/java.util.List`. The slash in a hidden class's name, as in `B$$Lambda/0x1f`, is not a module's.
fn split_module(name: &str) -> Option<(&str, &str)> {
    let end = name.find('$').or(name.find("/0x")).unwrap_or(name.len());
    let slash = name[..end].rfind('/')?;
    Some((&name[..slash], &name[slash + 1..]))
}

/// Outside a frame a slash usually separates packages, so only a prefix that cannot be a package is dropped.
fn without_jdk_module(name: &str) -> &str {
    match split_module(name) {
        Some((module, rest)) if module.starts_with("java.") || module.starts_with("jdk.") => {
            if rest.contains('.') {
                rest
            } else {
                name
            }
        }
        _ => name,
    }
}

/// Turns every separator into a dot, and refuses what no class or method is called.
fn dotted(typed: &str) -> Result<String, String> {
    let name = typed.replace("::", ".").replace(['/', '#'], ".");
    if name.contains(char::is_whitespace) {
        return Err(
            "a name has no spaces; put commas between patterns, and leave out modifiers and return types".into()
        );
    }
    if let Some(stray) = name.chars().find(|&it| STRAY_CHARACTERS.contains(it)) {
        return Err(format!("a name has no `{stray}`; write pkg.Class.method, with * for any text"));
    }
    if name.is_empty() || name.starts_with('.') {
        return Err("the class is missing at its start; write * for any class".into());
    }
    if name.split('.').any(str::is_empty) {
        return Err("a name is missing after a separator; write * for any name".into());
    }
    let last = name.rsplit('.').next().unwrap_or(&name);
    let is_initializer = matches!(last, "<init>" | "<clinit>") || last.contains(WILDCARDS);
    let checked = if is_initializer { &name[..name.len() - last.len()] } else { &name };
    if checked.contains(['<', '>']) {
        return Err("only <init> and <clinit> have angle brackets; leave out type arguments".into());
    }
    Ok(name)
}

/// Returns the name, and also `a.Outer$Inner` for the `a.Outer.Inner` of source code.
fn with_nested_classes(name: &str) -> Vec<String> {
    let mut nested = String::new();
    let mut follows_class = false;
    for part in name.split('.') {
        let is_class = part.starts_with(char::is_uppercase);
        if !nested.is_empty() {
            nested.push(if follows_class && is_class { '$' } else { '.' });
        }
        nested.push_str(part);
        follows_class = is_class;
    }
    if nested == name { vec![nested] } else { vec![name.into(), nested] }
}
