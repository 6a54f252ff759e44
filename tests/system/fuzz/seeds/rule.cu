source.o: source.cu a\ b.h \
 c$$\#.h
__nv_name_map(2): error: identifier "q" is undefined
