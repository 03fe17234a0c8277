use super::*;

const TOTAL: &str = "a.b.Shop$Cart.total(Ljava/lang/String;)J";
const ADD: &str = "a.B.add(I[Ljava/lang/String;Ljava/util/Map$Entry;)V";

#[track_caller]
fn check(method: &str, matching: &[&str], others: &[&str]) {
    let parse = |text: &str| text.parse::<Pattern>().unwrap_or_else(|why| panic!("{text}: {why}"));
    // `lanner bisect` makes patterns of full names.
    for text in matching.iter().chain([&method]) {
        assert!(parse(text).matches(method), "{text} misses {method}");
    }
    for text in others {
        assert!(!parse(text).matches(method), "{text} matches {method}");
    }
}

#[test]
fn accepts_the_ways_people_name_a_method() {
    let matching = [
        "a.b.Shop$Cart.total",
        "a/b/Shop$Cart::total",
        "a.b.Shop$Cart#total",
        "a.b.Shop.Cart#total",
        "a.b.Shop$Cart",
        "a.b.Shop.Cart",
        "a.b.Shop.Cart.*",
        "a.b.*",
        "a.b",
        "*.total",
        "*#total",
        "*Cart*",
    ];
    check(TOTAL, &matching, &["a.b.Shop", "a.b.Shop.*", "a.c", "a#b", "Cart", "*String*"]);
    check("a.B.lambda$total$0()V", &["a.B"], &["*.total*"]);
    check("a.B.java()V", &["a.B#java", "a.B.java()"], &[]);
    check(r"a.B.RUBY$method$\=\^set(I)V", &["a.B"], &[]);
    check("a.B.:program(I)V", &["a.B"], &[]);
    check("a.B.box-impl(I)La/B;", &["a.B.box-impl"], &[]);
    check("a.B$$Lambda/0x01f.run()V", &["a.B$$Lambda*", "at a.B$$Lambda/0x01f.run(Unknown Source)"], &["a.B"]);
    check("java.util.List$$Lambda/abc.run()V", &["java.base/java.util.List$$Lambda/abc"], &[]);
}

#[test]
fn a_descriptor_may_lack_its_result_or_have_wildcards() {
    let matching = [
        "*.total(Ljava/lang/String;)",
        "*.total(Ljava.lang.String;)J",
        "a/b/Shop$Cart.total:(Ljava/lang/String;)J",
        "*.total(*",
        "*.total(*)",
        "*(*)J",
        "*.total(Ljava/*",
        "*.total(*String*)?",
    ];
    check(TOTAL, &matching, &["*.total()J", "*.total(I)", "*.total(Ljava/lang/String;)I", "*.total(I*"]);
    check("a.B.m(ID)V", &["a.B.m(ID)"], &["a.B.m(I)"]);
    check("a.B.m(La/ID;)V", &["a.B.m(ID)"], &[]);
}

#[test]
fn java_types_pick_an_overload() {
    let matching = [
        "a.B.add(int, java.lang.String[], java.util.Map$Entry)",
        "a.B#add(int,String[],Map.Entry)",
        "a.B.add (int, String..., Entry)",
        "a.B.add(final int count, String [] names, Map.Entry<String, List<? extends T>> entry)",
    ];
    let others = ["a.B.add()", "a.B.add(int)", "a.B.add(int, String, Entry)", "a.B.add(int, ring[], Entry)"];
    check(ADD, &matching, &others);
    check("a.B.m()J", &["a.B.m()", "a.B.m( )"], &["a.B.m(long)"]);
    check("a.B.m([[La/Größe;)V", &["a.B.m(Größe[]...)"], &["a.B.m(Größe[])"]);
}

#[test]
fn a_constructor_has_its_source_names() {
    let matching = ["a.B.<init>", "a.B.<*", "a.B::new", "a.B#B", "a.B#B(int)", "a.B(int)"];
    check("a.B.<init>(I)V", &matching, &["a.B(long)", "a.B.<clinit>"]);
    check("a.B$C.<init>()V", &["a.B.C#C()", "a.B$C::new"], &["a.B::new"]);
}

#[test]
fn a_frame_stands_for_every_overload() {
    let frames = [
        "\tat a.B.add(B.java:12)",
        "a.B.add(B.java)",
        "at app//a.B.add(Unknown Source)",
        "at shop@1.0-SNAPSHOT/a.B.add(Native Method)",
        "at a.B.add(shop@1.0/B.kt:12)",
        "at a.B.add(B.java:12) ~[shop.jar:1.0]",
    ];
    check(ADD, &frames, &["at a.B.other(B.java:12)"]);
    check("java.util.HashMap.get(I)V", &["java.base/java.util.HashMap.get", "java/util/HashMap.get"], &[]);
}

#[test]
fn commas_separate_patterns_only_outside_parentheses() {
    let matching =
        ["c.D, a.B", ",c.D,, ,a.B,", "c.D.m(int, long),a.B.add(int, String[], Entry),e.F", "c.D.m(*,a.B.add(*"];
    check(ADD, &matching, &["c.D, e.F"]);
}

#[test]
fn what_cannot_match_is_refused_with_its_cause() {
    for (text, cause) in [
        ("", "is empty"),
        (" , ", "is empty"),
        ("a.B c.D", "no spaces"),
        ("static int a.B.m(int)", "return types"),
        ("a/B.class", "names a file"),
        ("src/a/B.java", "names a file"),
        ("c.D,a.B.java", "in 'a.B.java', it names a file"),
        ("total", "write *.total"),
        ("<init>", "write *.<init>"),
        ("a.B.m(*)int", "not a descriptor"),
        ("total(int)", "names no class"),
        ("#total", "class is missing"),
        ("(I)V", "class is missing"),
        ("a.b.", "name is missing"),
        ("a..*", "name is missing"),
        ("a.B;c.D", "no `;`"),
        ("a.B:m", "no `:`"),
        ("'a.B'", "no `'`"),
        (r"a\.B.*", r"no `\`"),
        ("a.List<E>.add", "type arguments"),
        ("a.B.m(int", "not closed"),
        ("a.B.m(int, long", "not closed"),
        ("a.B.m(int,)", "type is missing"),
        ("a.B.m(int, *)", "wildcard"),
        ("a.B.m(String*)", "wildcard"),
        ("a.B.m(T)", "type variable"),
        ("a.B.m(void)", "not a parameter's type"),
        ("a.B::m (12 bytes)", "not a parameter's type"),
        ("a.B.m(Ljava/lang/String)", "not a parameter's type"),
        ("a.B.m(Ljava.lang.String)", "not a parameter's type"),
        ("a.B.m(Ljava/lang/String)V", "not a descriptor"),
        ("a.B.m(I)Q", "not a descriptor"),
        ("a.B.m(int)int", "nothing may follow"),
    ] {
        let why = text.parse::<Pattern>().expect_err(text);
        assert!(why.contains(cause), "{text}: {why}");
    }
}

#[test]
fn a_stored_pattern_that_is_now_refused_still_loads() {
    let json = r#"["a.B.add(int","a.B#add"]"#;
    let stored: Vec<Pattern> = serde_json::from_str(json).unwrap();
    assert!(!stored[0].matches(ADD) && stored[1].matches(ADD));
    assert_eq!(serde_json::to_string(&stored).unwrap(), json);
}
