extern "C" char const* cudaArchitectures()
{
    return ARCHITECTURES;
}
