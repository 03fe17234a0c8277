; Each function builds a word from two bytes. They differ only in what they store.

define i32 @stores_the_word(ptr addrspace(1) %low.at, ptr addrspace(1) %high.at, ptr %out) {
  %low = load atomic i8, ptr addrspace(1) %low.at unordered, align 1
  %high = load atomic i8, ptr addrspace(1) %high.at unordered, align 1
  %low.wide = zext i8 %low to i32
  %high.wide = zext i8 %high to i32
  %top = shl i32 %high.wide, 8
  %word = or i32 %top, %low.wide
  store i32 %word, ptr %out
  ret i32 %word
}

define i32 @stores_a_byte(ptr addrspace(1) %low.at, ptr addrspace(1) %high.at, ptr %out) {
  %low = load atomic i8, ptr addrspace(1) %low.at unordered, align 1
  %high = load atomic i8, ptr addrspace(1) %high.at unordered, align 1
  %low.wide = zext i8 %low to i32
  %high.wide = zext i8 %high to i32
  %top = shl i32 %high.wide, 8
  %word = or i32 %top, %low.wide
  store i32 %low.wide, ptr %out
  ret i32 %word
}
