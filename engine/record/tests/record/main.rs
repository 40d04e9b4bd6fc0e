//! Each test writes a record through `Recorder` and reads it back.

mod damage;
mod masking;
mod samples;
mod storage;
