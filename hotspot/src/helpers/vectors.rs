//! Templates for Lanner's own loops over arrays. Each takes whole vectors, and ends with one that overlaps the last.

use lanner_ir::{Cond, Routine};
use lanner_metadata::Kind;

const VECTOR_BYTES: u32 = 32;
const PAGE_BYTES: u32 = 4096;
const CONDITIONS: [(Cond, &str); 10] = [
    (Cond::Eq, "eq"),
    (Cond::Ne, "ne"),
    (Cond::Lt, "slt"),
    (Cond::Le, "sle"),
    (Cond::Gt, "sgt"),
    (Cond::Ge, "sge"),
    (Cond::Below, "ult"),
    (Cond::BelowEq, "ule"),
    (Cond::Above, "ugt"),
    (Cond::AboveEq, "uge"),
];

pub fn scan_name(kind: Kind, cond: Cond, has_two_arrays: bool) -> String {
    format!("scan.{}.{cond}{}", 8 << kind.shift(), if has_two_arrays { ".arrays" } else { "" })
}

pub fn templates() -> String {
    let mut text = [
        hash(Routine::HashBytes, 8, "sext"),
        hash(Routine::HashUnsignedBytes, 8, "zext"),
        hash(Routine::HashShorts, 16, "sext"),
        hash(Routine::HashChars, 16, "zext"),
        hash(Routine::HashInts, 32, "bitcast"),
        recode(Routine::Widen, 8, "zext", 16),
        recode(Routine::Narrow, 16, "trunc", 8),
        match_wide(),
        find(Routine::FindBytes, 8, 8),
        find(Routine::FindChars, 16, 16),
        find(Routine::FindBytesInChars, 16, 8),
    ]
    .concat();
    for kind in [Kind::Byte, Kind::Char, Kind::Int, Kind::Long] {
        text.extend(CONDITIONS.iter().flat_map(|&condition| [false, true].map(|it| scan(kind, condition, it))));
    }
    text
}

/// `%a` and `%b` point at the elements, and `%n` counts them.
const START: &str = "entry:\n%a = getelementptr i8, ref %a.base, i64 %a.offset\n%n = zext i32 %count to i64\n";
const SECOND_ARRAY: &str = "%b = getelementptr i8, ref %b.base, i64 %b.offset\n";

fn load(name: &str, array: &str, bits: u32, lanes: u32, index: &str) -> String {
    format!(
        "{name}.at = getelementptr i{bits}, ref {array}, i64 {index}\n\
         {name} = load <{lanes} x i{bits}>, ref {name}.at, align 1\n"
    )
}

fn splat(name: &str, value: &str, bits: u32, lanes: u32) -> String {
    let vector = format!("<{lanes} x i{bits}>");
    format!(
        "{name}.one = insertelement {vector} poison, i{bits} {value}, i64 0\n\
         {name} = shufflevector {vector} {name}.one, {vector} poison, <{lanes} x i32> zeroinitializer\n"
    )
}

/// A bit for each of `{name}.lanes`.
fn mask(name: &str, lanes: u32) -> String {
    format!(
        "{name}.bits = bitcast <{lanes} x i1> {name}.lanes to i{lanes}\n{name} = zext i{lanes} {name}.bits to i64\n"
    )
}

/// A step that returns the index of the first bit in `%mN`, which `test` gives.
fn first_hit(lanes: u32, test: &str) -> String {
    format!(
        "{test}%hit{lanes} = icmp ne i64 %m{lanes}, 0\nbr i1 %hit{lanes}, label %found{lanes}, label %more{lanes}\n\
         found{lanes}:\n%lane{lanes} = call i64 @llvm.cttz.i64(i64 %m{lanes}, i1 true)\n\
         %index{lanes} = add i64 %i{lanes}, %lane{lanes}\n%result{lanes} = trunc i64 %index{lanes} to i32\n\
         ret i32 %result{lanes}\n"
    )
}

/// From the label `tN`, where N is `lanes`: goes to `fewer` if there are not that many, and else to `done` after
/// running `step` for each `%iN`. The step ends by going to `moreN`, or elsewhere.
fn chunks(lanes: u32, step: &str, fewer: &str) -> String {
    format!(
        "t{lanes}:\n%last{lanes} = sub i64 %n, {lanes}\n%few{lanes} = icmp slt i64 %last{lanes}, 0\n\
         br i1 %few{lanes}, label %{fewer}, label %loop{lanes}\n\
         loop{lanes}:\n%i{lanes} = phi i64 [0, %t{lanes}], [%next{lanes}, %more{lanes}], [%last{lanes}, %tail{lanes}]\n{step}\
         more{lanes}:\n%next{lanes} = add i64 %i{lanes}, {lanes}\n%whole{lanes} = icmp ule i64 %next{lanes}, %last{lanes}\n\
         br i1 %whole{lanes}, label %loop{lanes}, label %tail{lanes}\n\
         tail{lanes}:\n%end{lanes} = icmp eq i64 %next{lanes}, %n\nbr i1 %end{lanes}, label %done, label %loop{lanes}\n"
    )
}

/// Less than a vector is read as a whole one, unless that would reach into the next page.
fn scan(kind: Kind, (cond, predicate): (Cond, &str), has_two_arrays: bool) -> String {
    let (bits, wide) = (8 << kind.shift(), VECTOR_BYTES >> kind.shift());
    let value_bits = bits.max(32);
    // Gives `%{tag}`, with a bit for each lane.
    let test = |tag: &str, lanes: u32, index: &str| {
        let vector = format!("<{lanes} x i{bits}>");
        let other = if has_two_arrays {
            load(&format!("%{tag}.b"), "%b", bits, lanes, index)
        } else {
            splat(&format!("%{tag}.b"), "%x", bits, lanes)
        };
        format!(
            "{}{other}%{tag}.lanes = icmp {predicate} {vector} %{tag}.a, %{tag}.b\n{}",
            load(&format!("%{tag}.a"), "%a", bits, lanes, index),
            mask(&format!("%{tag}"), lanes)
        )
    };
    let search = |lanes: u32, fewer: &str| {
        chunks(lanes, &first_hit(lanes, &test(&format!("m{lanes}"), lanes, &format!("%i{lanes}"))), fewer)
    };
    // The byte before the elements is surely mapped, and there may be no element.
    let near_page_end = |array: &str, then: &str| {
        format!(
            "{array}.bits = ptrtoint ref {array} to i64\n{array}.before = add i64 {array}.bits, -1\n\
             {array}.place = and i64 {array}.before, {}\n{array}.near = icmp uge i64 {array}.place, {}\n\
             br i1 {array}.near, label %t1, label %{then}, !prof !0\n",
            PAGE_BYTES - 1,
            PAGE_BYTES - VECTOR_BYTES
        )
    };
    let (params, other, check_other) = if has_two_arrays {
        ("ref %b.base, i64 %b.offset".into(), SECOND_ARRAY.into(), near_page_end("%b", "once"))
    } else {
        let cast = if bits < value_bits { "trunc" } else { "bitcast" };
        (
            format!("i{value_bits} %value"),
            format!("%x = {cast} i{value_bits} %value to i{bits}\n"),
            "br label %once\n".into(),
        )
    };
    format!(
        "late i32 @{}(ref %a.base, i64 %a.offset, {params}, i32 %count) | memory(argmem: read) willreturn {{\n\
         {START}{other}br label %t{wide}\n{}short:\n{}other:\n{check_other}\
         once:\n{}%stop = shl i64 1, %n\n%marks = or i64 %all, %stop\n\
         %first = call i64 @llvm.cttz.i64(i64 %marks, i1 true)\n%result = trunc i64 %first to i32\nret i32 %result\n\
         {}done:\nret i32 %count\n}}\n",
        scan_name(kind, cond, has_two_arrays),
        search(wide, "short"),
        near_page_end("%a", "other"),
        test("all", wide, "0"),
        search(1, "done"),
    )
}

fn match_wide() -> String {
    let tier = |(lanes, fewer): (u32, &str)| {
        let index = format!("%i{lanes}");
        let test = format!(
            "{}{}%wide{lanes} = zext <{lanes} x i8> %a{lanes} to <{lanes} x i16>\n\
             %m{lanes}.lanes = icmp ne <{lanes} x i16> %wide{lanes}, %b{lanes}\n{}",
            load(&format!("%a{lanes}"), "%a", 8, lanes, &index),
            load(&format!("%b{lanes}"), "%b", 16, lanes, &index),
            mask(&format!("%m{lanes}"), lanes)
        );
        chunks(lanes, &first_hit(lanes, &test), fewer)
    };
    format!(
        "late i32 @vm.match_wide(ref %a.base, i64 %a.offset, ref %b.base, i64 %b.offset, i32 %count) \
         | memory(argmem: read) willreturn {{\n{START}{SECOND_ARRAY}br label %t16\n{}done:\nret i32 %count\n}}\n",
        [(16, "t1"), (1, "done")].map(tier).concat()
    )
}

/// Compares the whole word only where its first and last units are in place. `%n` counts the places.
fn find(routine: Routine, bits: u32, word_bits: u32) -> String {
    let cast = if word_bits < bits { "zext" } else { "bitcast" };
    let unit = |name: &str, index: &str| {
        format!(
            "{name}.at = getelementptr i{word_bits}, ref %b, i64 {index}\n\
             {name}.raw = load i{word_bits}, ref {name}.at, align 1\n{name} = {cast} i{word_bits} {name}.raw to i{bits}\n"
        )
    };
    let tier = |(n, fewer): (u32, &str)| {
        let [heads, tails] = [("head", "%a"), ("tail", "%far")].map(|(end, array)| {
            let (text, word) = (format!("%{end}.text{n}"), format!("%{end}.word{n}"));
            let both = load(&text, array, bits, n, &format!("%i{n}")) + &splat(&word, &format!("%{end}"), bits, n);
            format!("{both}%{end}.same{n} = icmp eq <{n} x i{bits}> {text}, {word}\n")
        });
        let step = format!(
            "{heads}{tails}%m{n}.lanes = and <{n} x i1> %head.same{n}, %tail.same{n}\n{}br label %pick{n}\n\
             pick{n}:\n%left{n} = phi i64 [%m{n}, %loop{n}], [%others{n}, %compare{n}]\n\
             %none{n} = icmp eq i64 %left{n}, 0\nbr i1 %none{n}, label %more{n}, label %try{n}\n\
             try{n}:\n%lane{n} = call i64 @llvm.cttz.i64(i64 %left{n}, i1 true)\n%place{n} = add i64 %i{n}, %lane{n}\n\
             %below{n} = sub i64 %left{n}, 1\n%others{n} = and i64 %left{n}, %below{n}\nbr label %inside{n}\n\
             inside{n}:\n%k{n} = phi i64 [1, %try{n}], [%k.next{n}, %compare{n}]\n%all{n} = icmp sge i64 %k{n}, %span\n\
             br i1 %all{n}, label %found{n}, label %compare{n}\n\
             compare{n}:\n{}%at{n} = add i64 %place{n}, %k{n}\n%seen.at{n} = getelementptr i{bits}, ref %a, i64 %at{n}\n\
             %seen{n} = load i{bits}, ref %seen.at{n}, align 1\n%k.next{n} = add i64 %k{n}, 1\n\
             %agrees{n} = icmp eq i{bits} %seen{n}, %wanted{n}\nbr i1 %agrees{n}, label %inside{n}, label %pick{n}\n\
             found{n}:\n%result{n} = trunc i64 %place{n} to i32\nret i32 %result{n}\n",
            mask(&format!("%m{n}"), n),
            unit(&format!("%wanted{n}"), &format!("%k{n}"))
        );
        chunks(n, &step, fewer)
    };
    let wide = 8 * VECTOR_BYTES / bits;
    format!(
        "late i32 @vm.{routine}(ref %a.base, i64 %a.offset, i32 %count, ref %b.base, i64 %b.offset, i32 %size) \
         | memory(argmem: read) willreturn {{\n\
         entry:\n%a = getelementptr i8, ref %a.base, i64 %a.offset\n{SECOND_ARRAY}%text = zext i32 %count to i64\n\
         %word = zext i32 %size to i64\n%span = sub i64 %word, 1\n%n = sub i64 %text, %span\n\
         %far = getelementptr i{bits}, ref %a, i64 %span\n{}{}br label %t{wide}\n{}done:\nret i32 -1\n}}\n",
        unit("%head", "0"),
        unit("%tail", "%span"),
        [(wide, "t1"), (1, "done")].map(tier).concat()
    )
}

fn recode(routine: Routine, from: u32, cast: &str, to: u32) -> String {
    let tier = |(lanes, fewer): (u32, &str)| {
        let step = format!(
            "{}%new{lanes} = {cast} <{lanes} x i{from}> %old{lanes} to <{lanes} x i{to}>\n\
             %to{lanes} = getelementptr i{to}, ref %b, i64 %i{lanes}\n\
             store <{lanes} x i{to}> %new{lanes}, ref %to{lanes}, align 1\nbr label %more{lanes}\n",
            load(&format!("%old{lanes}"), "%a", from, lanes, &format!("%i{lanes}"))
        );
        chunks(lanes, &step, fewer)
    };
    format!(
        "late void @vm.{routine}(ref %a.base, i64 %a.offset, ref %b.base, i64 %b.offset, i32 %count) \
         | memory(argmem: readwrite) willreturn {{\n{START}{SECOND_ARRAY}br label %t32\n{}done:\nret void\n}}\n",
        [(32, "t8"), (8, "t1"), (1, "done")].map(tier).concat()
    )
}

/// Each lane sums its own elements' terms, and the lanes are weighed at the end.
fn hash(routine: Routine, bits: u32, cast: &str) -> String {
    let power = |exponent: u32| 31_i32.wrapping_pow(exponent);
    let stage = |(lanes, next): (u32, u32)| {
        let sums = format!("<{lanes} x i32>");
        let weights: Vec<_> = (0..lanes).rev().map(|it| format!("i32 {}", power(it))).collect();
        format!(
            "%last{lanes} = sub i64 %n, {lanes}\n%few{lanes} = icmp sgt i64 %from{lanes}, %last{lanes}\n\
             br i1 %few{lanes}, label %t{next}, label %start{lanes}\n\
             start{lanes}:\n%seed{lanes} = insertelement {sums} zeroinitializer, i32 %h{lanes}, i64 {}\nbr label %loop{lanes}\n\
             loop{lanes}:\n%i{lanes} = phi i64 [%from{lanes}, %start{lanes}], [%next{lanes}, %loop{lanes}]\n\
             %old{lanes} = phi {sums} [%seed{lanes}, %start{lanes}], [%new{lanes}, %loop{lanes}]\n\
             {}%terms{lanes} = {cast} <{lanes} x i{bits}> %v{lanes} to {sums}\n\
             %scaled{lanes} = mul {sums} %old{lanes}, splat (i32 {})\n%new{lanes} = add {sums} %scaled{lanes}, %terms{lanes}\n\
             %next{lanes} = add i64 %i{lanes}, {lanes}\n%more{lanes} = icmp sle i64 %next{lanes}, %last{lanes}\n\
             br i1 %more{lanes}, label %loop{lanes}, label %sum{lanes}\n\
             sum{lanes}:\n%weighed{lanes} = mul {sums} %new{lanes}, <{}>\n\
             %total{lanes} = call i32 @llvm.vector.reduce.add.v{lanes}i32({sums} %weighed{lanes})\nbr label %t{next}\n\
             t{next}:\n%from{next} = phi i64 [%from{lanes}, %t{lanes}], [%next{lanes}, %sum{lanes}]\n\
             %h{next} = phi i32 [%h{lanes}, %t{lanes}], [%total{lanes}, %sum{lanes}]\n",
            lanes - 1,
            load(&format!("%v{lanes}"), "%a", bits, lanes, &format!("%i{lanes}")),
            power(lanes),
            weights.join(", ")
        )
    };
    format!(
        "late i32 @vm.{routine}(ref %a.base, i64 %a.offset, i32 %count, i32 %h64) | memory(argmem: read) willreturn {{\n\
         {START}%from64 = add i64 0, 0\nbr label %t64\nt64:\n{}ret i32 %h0\n}}\n",
        [(64, 8), (8, 1), (1, 0)].map(stage).concat()
    )
}
