//! NVIDIA's nvJPEG, which is loaded at run time.

use std::ffi::{CStr, c_int, c_void};
use std::ptr;

use cudarc::driver::sys::CUstream;
use tracing::info;

use crate::backend::{BackendOptions, search};
use crate::error::{Error, ErrorKind, Result};

type Status = c_int;
type Object = *mut c_void;
type Create = unsafe extern "C" fn(*mut Object) -> Status;
type CreateState = unsafe extern "C" fn(Object, *mut Object) -> Status;
type ReadHeader = unsafe extern "C" fn(
    Object,
    *const u8,
    usize,
    *mut c_int,
    *mut c_int,
    *mut c_int,
    *mut c_int,
) -> Status;
type Decode =
    unsafe extern "C" fn(Object, Object, *const u8, usize, c_int, *mut Image, CUstream) -> Status;

const MOST_COMPONENTS: usize = 4;
/// This is `NVJPEG_OUTPUT_RGBI`.
const INTERLEAVED_RGB: c_int = 5;
const SUCCESS: Status = 0;
/// These say that a file is damaged, cut off, or of a kind that nvJPEG does not decode.
const REFUSALS: [Status; 4] = [3, 4, 9, 10];

const INSTALL: &str = "Run `pip install nvidia-nvjpeg` in the active environment (for CUDA 12, \
                       nvidia-nvjpeg-cu12), or leave the decoder on the CPU.";

/// This is `nvjpegImage_t`.
#[repr(C)]
#[derive(Default)]
struct Image {
    planes: [u64; MOST_COMPONENTS],
    pitches: [usize; MOST_COMPONENTS],
}

/// The library and its objects last as long as the worker.
pub struct Library {
    handle: Object,
    create_state: CreateState,
    read_header: ReadHeader,
    decode: Decode,
}

/// What one thread decodes with.
pub struct State(Object);

// SAFETY: nvJPEG's handle may be used by several threads at once, each with a state of its own.
unsafe impl Sync for Library {}
// SAFETY: a state may be used by any thread, and `decode` borrows it mutably.
unsafe impl Send for State {}

impl Library {
    /// The GPU's context must be current on this thread.
    pub fn open(options: &BackendOptions) -> Result<Self> {
        let mut refusal = Error::new(ErrorKind::Runtime, "nvJPEG was not found.", INSTALL);
        // One that was made for a newer CUDA than the driver's does not start, and another may.
        for path in search::find_libraries("nvJPEG", &["nvjpeg"], None, &options.folders)? {
            match search::load_library(&path).and_then(Self::start) {
                Ok(library) => {
                    info!(path = %path.display(), "Loaded nvJPEG");
                    return Ok(library);
                }
                Err(reason) => refusal.cause = format!("Cannot use {}: {reason}.", path.display()),
            }
        }
        Err(refusal)
    }

    fn start(symbols: &'static libloading::Library) -> Result<Self, String> {
        // SAFETY: every release since CUDA 10 declares these functions with these signatures.
        unsafe {
            let mut handle = ptr::null_mut();
            match function::<Create>(symbols, c"nvjpegCreateSimple")?(&raw mut handle) {
                SUCCESS => Ok(Self {
                    handle,
                    create_state: function(symbols, c"nvjpegJpegStateCreate")?,
                    read_header: function(symbols, c"nvjpegGetImageInfo")?,
                    decode: function(symbols, c"nvjpegDecode")?,
                }),
                status => Err(format!("it did not start (status {status})")),
            }
        }
    }

    pub fn new_state(&self) -> Result<State> {
        let mut state = ptr::null_mut();
        // SAFETY: the handle is alive, and the function writes one pointer.
        check(unsafe { (self.create_state)(self.handle, &raw mut state) })?;
        Ok(State(state))
    }

    /// Returns the width and height of a grey or three-colour JPEG.
    fn size_of(&self, jpeg: &[u8]) -> Option<[usize; 2]> {
        let [mut components, mut subsampling] = [0; 2];
        let [mut widths, mut heights] = [[0; MOST_COMPONENTS]; 2];
        // SAFETY: the function reads the bytes, and writes two integers and two lists of four.
        let status = unsafe {
            (self.read_header)(
                self.handle,
                jpeg.as_ptr(),
                jpeg.len(),
                &raw mut components,
                &raw mut subsampling,
                widths.as_mut_ptr(),
                heights.as_mut_ptr(),
            )
        };
        (status == SUCCESS && matches!(components, 1 | 3))
            .then(|| [widths[0] as usize, heights[0] as usize])
    }

    /// Returns `false` if nvJPEG refuses the file, or finds another `size` in it.
    ///
    /// # Safety
    /// `rgb` is device memory for that many pixels. The caller waits for the stream before it
    /// frees that or `jpeg`, or uses the state again.
    pub unsafe fn enqueue_decode(
        &self,
        state: &mut State,
        jpeg: &[u8],
        size: [usize; 2],
        rgb: u64,
        stream: CUstream,
    ) -> Result<bool> {
        if self.size_of(jpeg) != Some(size) {
            return Ok(false);
        }
        let mut image = Image::default();
        image.planes[0] = rgb;
        image.pitches[0] = 3 * size[0];
        // SAFETY: the file has the size that the caller has made room for.
        let status = unsafe {
            (self.decode)(
                self.handle,
                state.0,
                jpeg.as_ptr(),
                jpeg.len(),
                INTERLEAVED_RGB,
                &raw mut image,
                stream,
            )
        };
        if REFUSALS.contains(&status) { Ok(false) } else { check(status).map(|()| true) }
    }
}

/// # Safety
/// `F` is the function's type.
unsafe fn function<F: Copy>(
    symbols: &'static libloading::Library,
    name: &CStr,
) -> Result<F, String> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    unsafe { symbols.get::<F>(name) }.map(|symbol| *symbol).map_err(|_| "it is not nvJPEG".into())
}

fn check(status: Status) -> Result<()> {
    if status == SUCCESS {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Runtime,
        format!("nvJPEG has failed (status {status})."),
        "Check that the GPU has memory to spare, or leave the decoder on the CPU.",
    ))
}
