/* The prebuilt libraries would call the daemon's instrumented copies of templates such as
   std::string. ThreadSanitizer would then see their accesses but not the atomics that order them.
   Type information and functions' static variables stay shared. */
{
  local: _ZN*; _ZSt*;
};
