; The functions of `Math` that call the VM's routines, so that they give the interpreter's results, and the overflow
; tests of its exact arithmetic.

macro unary_function(name)
declare hidden double @"call.CompilerToVM::Data::d${name}"(double) nounwind

late double @vm.${name}(double %x) | memory(none) willreturn {
  %result = call double @"call.CompilerToVM::Data::d${name}"(double %x)
  ret double %result
}
end

expand unary_function(name=sin)
expand unary_function(name=cos)
expand unary_function(name=tan)
expand unary_function(name=tanh)
expand unary_function(name=cbrt)
expand unary_function(name=exp)
expand unary_function(name=log)
expand unary_function(name=log10)

declare hidden double @"call.CompilerToVM::Data::dpow"(double, double) nounwind

late double @vm.pow(double %base, double %exponent) | memory(none) willreturn {
  %result = call double @"call.CompilerToVM::Data::dpow"(double %base, double %exponent)
  ret double %result
}

macro overflow_test(name, operation, type)
early i1 @vm.${name}(${type} %left, ${type} %right) {
  %outcome = call {${type}, i1} @llvm.${operation}.with.overflow.${type}(${type} %left, ${type} %right)
  %overflows = extractvalue {${type}, i1} %outcome, 1
  ret i1 %overflows
}
end

expand overflow_test(name=add_overflows, operation=sadd, type=i32)
expand overflow_test(name=sub_overflows, operation=ssub, type=i32)
expand overflow_test(name=mul_overflows, operation=smul, type=i32)
expand overflow_test(name=long_add_overflows, operation=sadd, type=i64)
expand overflow_test(name=long_sub_overflows, operation=ssub, type=i64)
expand overflow_test(name=long_mul_overflows, operation=smul, type=i64)
