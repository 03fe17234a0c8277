; The start of every module. Address space 1 holds the references, and is non-integral because objects move.
; No vector needs more alignment than the stack has, or LLVM would use aligned moves on some of its own temporaries.

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-v256:128:256-v512:128:512-v1024:128-v2048:128-v4096:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

; `!prof !0` says that a branch almost never goes to its first label.
!0 = !{!"branch_weights", i32 1, i32 100000}
; `!1` is for the marks that carry no data, such as `!invariant.load`.
!1 = !{}
; `!range !2` says that an int is not negative.
!2 = !{i32 0, i32 -2147483648}
