"""The Matmul library: each method is one Ascend C call, simulated by the cube's own instructions.

A method fills in a job (`job`). In a cube-only kernel the core runs it at once (`engine`); in a mixed kernel the
vector core posts it to its cube core (`mailbox`), which does.

`registration`, `setters`, `iteration` and `batch_iteration` hold the records. `config` has the template arguments,
`factories` makes the usual ones, and `legality` says which of them a chip takes.
"""
