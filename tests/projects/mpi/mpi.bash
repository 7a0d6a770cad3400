# Sourced by scripts that set `mpi` to openmpi or mpich, and then run `mpi_run RANKS PROGRAM`.
# Ranks use loopback and shared memory only.
export OMPI_CC=adcc OMPI_FC=adfc MPICH_CC=adcc MPICH_FC=adfc

mpi_run() {
    if [ "$mpi" = openmpi ]; then
        timeout 100 mpirun.openmpi --allow-run-as-root --oversubscribe --host localhost:4 --mca pml ob1 \
            --mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 -np "$@"
    else
        UCX_TLS=self,sm timeout 100 mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo -n "$@"
    fi
}
