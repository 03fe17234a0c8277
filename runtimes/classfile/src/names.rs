//! Methods as people type them: `pkg.Class.method`, `pkg/Class::method`, `Class#method`, with or without a descriptor.

use lanner_metadata::{ClassId, MethodId};

use crate::class::BRIDGE;
use crate::descriptor::{is_class_name, split_method};
use crate::{Classes, Error, Result};

impl Classes {
    pub fn find_method(&mut self, typed: &str) -> Result<MethodId> {
        let (path, descriptor) = typed.trim().split_at(typed.trim().find('(').unwrap_or(typed.trim().len()));
        let path = path.replace("::", ".").replace(['/', '#'], ".");
        let Some((class, name)) =
            path.trim_end_matches([':', ' ']).rsplit_once('.').filter(|split| !split.1.is_empty())
        else {
            return Err(Error::Name(format!("{typed:?} is not CLASS.METHOD, such as com.example.Stats.mean")));
        };
        let id = self.find_class(class)?;
        // A class's own methods hide the inherited ones of that name.
        let holders: Vec<_> =
            std::iter::successors(Some(id), |&holder| self.symbols().class(holder).superclass).collect();
        let files: Vec<_> = holders.into_iter().filter_map(|holder| Some((holder, self.file(holder)?))).collect();
        let Some((holder, file)) = files.iter().find(|(_, file)| file.methods.iter().any(|method| method.name == name))
        else {
            let own = files.iter().take(1).flat_map(|holder| &holder.1.methods).map(|method| &method.name);
            let scored =
                own.filter(|other| !other.starts_with('<')).map(|other| (distance(name, other), other.clone()));
            return Err(Error::Name(format!("the class {class} has no method {name}{}", nearest(scored.collect()))));
        };
        let overloads: Vec<_> = file.methods.iter().filter(|method| method.name == name).collect();
        let mut matching: Vec<_> = overloads.iter().filter(|method| is_meant(&method.descriptor, descriptor)).collect();
        if matching.iter().any(|method| !method.is(BRIDGE)) {
            matching.retain(|method| !method.is(BRIDGE));
        }
        let all = overloads
            .iter()
            .map(|method| format!("'{class}.{name}{}'", method.descriptor))
            .collect::<Vec<_>>()
            .join(", ");
        match matching[..] {
            [only] => Ok(self.define_method(*holder, only)),
            [] => Err(Error::Name(format!("the class {class} has no method {name}{descriptor}; it has {all}"))),
            _ => Err(Error::Name(format!("{class}.{name} is ambiguous, since it is overloaded; name one of {all}"))),
        }
    }

    /// A nested class may be typed with a dot.
    fn find_class(&mut self, dotted: &str) -> Result<ClassId> {
        let mut name = dotted.replace('.', "/");
        while is_class_name(&name) {
            match self.class(&name) {
                Err(Error::Missing(missing)) if missing == name => {}
                found => return found,
            }
            let Some(last) = name.rfind('/') else { break };
            name.replace_range(last..=last, "$");
        }
        let simple = |name: &'_ str| name.rsplit(['.', '$']).next().unwrap_or(name).to_owned();
        let score = |(name, is_jdk): (String, bool)| {
            let name = name.replace('/', ".");
            let apart = distance(&simple(dotted), &simple(&name));
            // The JDK has a near miss for nearly any word.
            let is_likely = !is_jdk || apart == 0 || (apart <= 2 && name.split('.').next() == dotted.split('.').next());
            is_likely.then(|| (100 * (apart + usize::from(is_jdk)) + distance(dotted, &name), name))
        };
        let scored = self.path().names().into_iter().filter_map(score).collect();
        Err(Error::Name(format!("there is no class {dotted} on the class path{}", nearest(scored))))
    }
}

/// `typed` is nothing, a descriptor with or without its result, or Java's types, such as `(int[], long)`.
fn is_meant(descriptor: &str, typed: &str) -> bool {
    let parameters = split_method(descriptor).unwrap_or_default().0;
    let words = typed.trim_matches(['(', ')']).split(',').map(|word| word.replace(' ', "").replace("...", "[]"));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let is_type = |(&descriptor, word): (&&str, &String)| {
        let name = java_type(descriptor);
        name == *word || name.ends_with(&format!(".{word}"))
    };
    typed.is_empty()
        || descriptor == typed
        || (typed.ends_with(')') && descriptor.starts_with(typed))
        || (typed.ends_with(')') && words.len() == parameters.len() && parameters.iter().zip(&words).all(is_type))
}

/// A type's descriptor as Java's source writes it.
pub fn java_type(descriptor: &str) -> String {
    let element = descriptor.trim_start_matches('[');
    let names = ["boolean", "byte", "char", "short", "int", "long", "float", "double", "void"];
    let name = match "ZBCSIJFDV".find(element) {
        Some(index) => names[index].into(),
        None => element[1..].trim_end_matches(';').replace('/', "."),
    };
    name + &"[]".repeat(descriptor.len() - element.len())
}

fn distance(a: &str, b: &str) -> usize {
    strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase())
}

fn nearest(mut scored: Vec<(usize, String)>) -> String {
    scored.sort();
    scored.dedup();
    let names: Vec<_> = scored.into_iter().take(3).map(|candidate| candidate.1).collect();
    if names.is_empty() { String::new() } else { format!("; the nearest names are {}", names.join(", ")) }
}
