extern "C" char const* cudaArchitectures()
{
    return ARCHITECTURES;
}

extern "C" char const* version()
{
    return VERSION;
}
