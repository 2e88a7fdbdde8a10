{
  global: beagle*;
  local: *;
};
