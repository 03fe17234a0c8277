; A volatile load from a char array, whose ints need four registers of 256 bits.
define <32 x i32> @widen(ptr addrspace(1) %a) {
  %chars = load volatile <32 x i16>, ptr addrspace(1) %a, !tbaa !2
  %ints = zext <32 x i16> %chars to <32 x i32>
  ret <32 x i32> %ints
}

!0 = !{!"heap"}
!1 = !{!"char[]", !0, i64 0}
!2 = !{!1, !1, i64 0}
