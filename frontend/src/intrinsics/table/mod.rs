//! From a method's class, name and descriptor to its [`Intrinsic`].

mod rows;

use std::sync::LazyLock;

use lanner_metadata::{MethodId, Symbols};

use super::Intrinsic;

#[derive(Debug)]
pub struct Row {
    /// As `Class.getName` gives it.
    pub class: &'static str,
    pub name: String,
    /// None stands for every overload.
    pub descriptor: Option<String>,
    /// None for one of HotSpot's intrinsics that is compiled like any other method.
    pub intrinsic: Option<Intrinsic>,
    fallback: Fallback,
}

/// How a call that is not expanded, and so runs bytecode or native code, compares with C2's expansion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fallback {
    Fast,
    Slow,
}

/// In order of class and name.
pub fn rows() -> &'static [Row] {
    static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
        let mut rows = rows::all();
        rows.sort_by(|left, right| left.key().cmp(&right.key()));
        rows
    });
    &ROWS
}

impl Row {
    pub fn find(class: &str, name: &str, descriptor: &str) -> Option<&'static Row> {
        let first = rows().partition_point(|row| row.key() < (class, name));
        let mut overloads = rows()[first..].iter().take_while(|row| row.key() == (class, name));
        overloads.find(|row| row.descriptor.as_ref().is_none_or(|wanted| wanted == descriptor))
    }

    fn of(symbols: &Symbols, method: MethodId) -> Option<&'static Row> {
        let method = symbols.method(method);
        Row::find(&symbols.class(method.holder).name, &method.name, &method.descriptor)
    }

    fn key(&self) -> (&str, &str) {
        (self.class, &self.name)
    }
}

impl Intrinsic {
    /// None unless the VM itself lists the method, so that another loader's class of the same name does not count.
    pub fn of(symbols: &Symbols, id: MethodId) -> Option<Intrinsic> {
        let method = symbols.method(id);
        if !method.is_intrinsic {
            return None;
        }
        // A blackhole can have any name. The JDK's own empty intrinsic, `Thread.onSpinWait`, is not one.
        let is_empty = method.is_static && method.code_size == 1;
        if is_empty && !symbols.class(method.holder).name.starts_with("java.") {
            return Some(Intrinsic::Blackhole);
        }
        Intrinsic::by_name(symbols, id)
    }

    /// Whether or not the VM lists the method. Rely on it only for the packages `java.*`, which no other loader can
    /// define classes in.
    pub fn by_name(symbols: &Symbols, method: MethodId) -> Option<Intrinsic> {
        Row::of(symbols, method)?.intrinsic
    }
}

/// Whether C2 expands the method, and code that does not is much slower for it.
pub fn is_slow_unless_expanded(symbols: &Symbols, id: MethodId) -> bool {
    let method = symbols.method(id);
    // The VM lists every lambda form, and their classes are generated, so no row can name them.
    if !method.is_intrinsic || symbols.class(method.holder).name.starts_with("java.lang.invoke.") {
        return false;
    }
    Row::of(symbols, id).is_none_or(|row| row.fallback == Fallback::Slow)
}

struct Table {
    rows: Vec<Row>,
}

/// Adds rows of one class.
struct ClassRows<'a> {
    table: &'a mut Table,
    class: &'static str,
    fallback: Fallback,
}

impl Table {
    fn class(&mut self, class: &'static str, fallback: Fallback) -> ClassRows<'_> {
        ClassRows { table: self, class, fallback }
    }
}

impl ClassRows<'_> {
    fn add(&mut self, method: &str, intrinsic: impl Into<Option<Intrinsic>>) -> &mut Self {
        let (name, descriptor) = match method.find('(') {
            Some(start) => (&method[..start], Some(method[start..].into())),
            None => (method, None),
        };
        let intrinsic = intrinsic.into();
        self.table.rows.push(Row {
            class: self.class,
            name: name.into(),
            descriptor,
            intrinsic,
            fallback: self.fallback,
        });
        self
    }
}
