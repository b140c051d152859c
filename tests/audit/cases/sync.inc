//: flag E=MTE2_V,V_MTE3,MTE3_MTE2,V_S,S_V,MTE2_S,V_MTE2
const int id = R(0, 5);
SetFlag<HardEvent::E>(id);
WaitFlag<HardEvent::E>(id);
//: flag_of_cube E=MTE2_MTE1,MTE1_M,M_FIX,FIX_M,MTE2_FIX,FIX_S,MTE2_V core=cube
SetFlag<HardEvent::E>(1);
WaitFlag<HardEvent::E>(1);
//: barrier P=PIPE_V,PIPE_MTE2,PIPE_MTE3,PIPE_ALL,PIPE_M
PipeBarrier<P>();
//: barrier_of_cube P=PIPE_V,PIPE_M,PIPE_MTE1,PIPE_FIX,PIPE_ALL core=cube
PipeBarrier<P>();
//: data_barrier
DataSyncBarrier<MemDsbT::ALL>();
//: mutexes chips=950
const MutexID id = AllocMutexID(), other = AllocMutexID();
KEEP(0, id), KEEP(1, other);
Mutex::Lock<PIPE_MTE2>(id);
Mutex::Unlock<PIPE_MTE2>(id);
Mutex::Lock<PIPE_V>(id);
Mutex::Unlock<PIPE_V>(id);
ReleaseMutexID(id);
KEEP(2, AllocMutexID());
//: cube_to_vectors core=mix
if ASCEND_IS_AIC CrossCoreSetFlag<2, PIPE_FIX>(R(0, 0) + 3);
if ASCEND_IS_AIV CrossCoreWaitFlag<2, PIPE_MTE2>(3);
//: vectors_to_cube core=mix
if ASCEND_IS_AIV CrossCoreSetFlag<2, PIPE_MTE3>(5);
if ASCEND_IS_AIC CrossCoreWaitFlag(5);
//: among_vectors M=0,1 core=mix blocks=2
if ASCEND_IS_AIV CrossCoreSetFlag<M, PIPE_MTE3>(1), CrossCoreWaitFlag<M>(1);
//: all V=true,false core=mix blocks=2
SyncAll<V>();
//: all_in_software blocks=2 data=gm0=0:1 skip=ub0
SyncAll(gm<int32_t>(0), ub<int32_t>(0), 2);
//: between_blocks blocks=2 data=gm0=0:1 skip=ub0
if (GetBlockIdx()) IBSet(gm<int32_t>(0), ub<int32_t>(0), 1, 0);
if (!GetBlockIdx()) IBWait(gm<int32_t>(0), ub<int32_t>(0), 1, 0);
//: in_turn blocks=3 data=gm0=0:1 skip=ub0
auto shared = gm<int32_t>(0);
auto own = ub<int32_t>(0);
InitDetermineComputeWorkspace(shared, own);
SyncAll();
WaitPreBlock(shared, own);
gm<int32_t>(1).SetValue(0, gm<int32_t>(1).GetValue(0) * 3 + GetBlockIdx());
NotifyNextBlock(shared, own);
//: group_barrier blocks=2 skip=ub
GroupBarrier<PipeMode::MTE3_MODE> barrier(workspace, 1, 1);
KEEP(0, barrier.GetWorkspaceLen());
SyncAll();
if (GetBlockIdx()) barrier.Arrive(0);
if (!GetBlockIdx()) barrier.Wait(0);
