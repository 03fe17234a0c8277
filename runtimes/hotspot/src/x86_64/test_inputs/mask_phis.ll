define <4 x double> @blend(<4 x double> %data, i32 %key) {
entry:
  br label %loop

loop:
  %mask = phi <4 x i1> [ splat (i1 true), %entry ], [ %next, %loop ], [ %next, %loop ]
  %chosen = select <4 x i1> %mask, <4 x double> %data, <4 x double> zeroinitializer
  %next = fcmp olt <4 x double> %chosen, %data
  switch i32 %key, label %exit [ i32 0, label %loop
                                 i32 1, label %loop ]

exit:
  ret <4 x double> %chosen
}
