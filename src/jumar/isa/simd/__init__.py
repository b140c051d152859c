"""The register instructions of the Ascend 950's vector unit.

They run inside a register function, which is one instruction of the vector pipe. So each is a function of the machine
and of register values: it touches what it reaches, spends its issue cycles and returns its result.
`builtins` has their records.
"""
