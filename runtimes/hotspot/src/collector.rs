//! The garbage collectors. All that sets one apart is its file in `ll/barriers/`, and the stubs which that calls.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
pub enum Collector {
    Serial,
    Parallel,
    G1,
    #[strum(serialize = "ZGC")]
    Z,
    Shenandoah,
}
