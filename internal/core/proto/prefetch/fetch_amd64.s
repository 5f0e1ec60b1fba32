#include "textflag.h"

// func fetch(spans *uintptr, n int)
TEXT ·fetch(SB), NOSPLIT, $0-16
	MOVQ spans+0(FP), SI
	MOVQ n+8(FP), CX
	JMP  more

span:
	MOVQ (SI), AX
	ADDQ $8, SI
	MOVQ AX, DX
	ANDQ $63, DX

line:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	DECQ       DX
	JGT        line

more:
	DECQ CX
	JGE  span
	RET
