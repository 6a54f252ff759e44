-I here
k.cu(1): catastrophic error: cannot open source file "iostream"
k.cu(2): error: a host variable is not allowed in JIT mode
